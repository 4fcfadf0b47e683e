# Builds the cases into `rpcsim conform`, in the order that it runs them.
set(cases healthy refused silent frozen reset standby-first both-standby safe-mode retriable
          idle-close lost-reply)

set(rows "")
foreach(case ${cases})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${case}.yaml)
  file(READ ${case}.yaml hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND rows "    {\"${case}\", \"${escaped}\"},\n")
endforeach()
file(CONFIGURE OUTPUT cases.c CONTENT [[
#include "cli/conform_cases.h"

const conform_case conform_cases[] = {
@rows@    {0}};
]] @ONLY)
