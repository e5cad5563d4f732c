# lowering_add_wire_structs(NAME SCHEMA.fbs) makes the library NAME. Link it, and include <SCHEMA_wire.hpp>.
include_guard(GLOBAL)

set(LOWERING_WIRE_GENERATOR "" CACHE FILEPATH "For a cross build: a lowering_wire_generator that runs on this machine")

function(lowering_add_wire_structs name schema)
  set(generator "${LOWERING_WIRE_GENERATOR}")
  if(NOT generator)
    if(NOT TARGET lowering_wire_generator)
      message(FATAL_ERROR "Generating wire structs needs libflatbuffers. On Debian or Ubuntu: apt install libflatbuffers-dev")
    endif()
    set(generator lowering_wire_generator)
  endif()

  cmake_path(ABSOLUTE_PATH schema)
  cmake_path(GET schema STEM LAST_ONLY stem)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.generated")
  set(header "${folder}/${stem}_wire.hpp")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${header}" COMMAND ${generator} "${schema}" "${header}" DEPENDS ${generator} "${schema}"
                     DEPFILE "${header}.d" VERBATIM)
  add_library(${name} INTERFACE "${header}")
  target_include_directories(${name} INTERFACE "${folder}")
  target_link_libraries(${name} INTERFACE lowering::lowering)
endfunction()
