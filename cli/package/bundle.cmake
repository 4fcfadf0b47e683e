# Runs while the tarball is made: copies into `bundled` all that `program` loads but the C library.

# Cyrus SASL opens these at run time, and DIGEST-MD5 opens OpenSSL's legacy provider for RC4.
set(modules sasl2/libdigestmd5.so sasl2/libgssapiv2.so ossl-modules/legacy.so)
list(TRANSFORM modules PREPEND ${system}/ OUTPUT_VARIABLE module_paths)

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} MODULES ${module_paths}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|pthread|resolv|rt)\\.so")

set(originals "")
foreach(path ${libraries} ${module_paths})
  get_filename_component(name ${path} NAME)
  get_filename_component(original ${path} REALPATH)
  list(FIND module_paths ${path} index)
  if(index GREATER_EQUAL 0)
    list(GET modules ${index} name)
  endif()
  get_filename_component(folder ${bundled}/${name} DIRECTORY)
  get_filename_component(name ${name} NAME)
  file(INSTALL ${original} DESTINATION ${folder} RENAME ${name})
  # dpkg knows some of them under /lib, and some under /usr/lib.
  string(REGEX REPLACE "^/usr" "*" pattern ${original})
  list(APPEND originals ${pattern})
endforeach()

# Their licences ask that their notices go with them.
execute_process(COMMAND dpkg-query --search ${originals} OUTPUT_VARIABLE owners
                RESULT_VARIABLE failed)
if(failed)
  message(WARNING "Add the bundled libraries' copyright notices before you pass the tarball on.")
endif()
string(REGEX MATCHALL "[^\n]+" owners "${owners}")
list(TRANSFORM owners REPLACE ":.*" "")
list(REMOVE_DUPLICATES owners)
foreach(owner ${owners})
  get_filename_component(notice /usr/share/doc/${owner}/copyright REALPATH)
  file(INSTALL ${notice} DESTINATION ${notices} RENAME ${owner}.copyright)
endforeach()
