# Without RPCSIM_FUZZ the targets are only compiled, which keeps them in step and lets them be linted.
file(GLOB fuzz_sources CONFIGURE_DEPENDS *.c)
add_library(fuzz_targets OBJECT ${fuzz_sources})
target_link_libraries(fuzz_targets PUBLIC rpcsim_engine)
target_compile_definitions(fuzz_targets PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(RPCSIM_FUZZ)
  add_executable(fuzz ../support/sampler.c)
  target_link_libraries(fuzz fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer -Wl,--wrap=load_beside)
endif()
