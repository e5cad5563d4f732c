# What find_package(lowering) reads. The dependencies are looked for again, since this may be another machine.
if(TARGET lowering::lowering)
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/lowering-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/wire_structs.cmake)
lowering_add_dependencies(lowering::lowering)
if(NOT TARGET lowering_compiled)
  add_subdirectory(${CMAKE_CURRENT_LIST_DIR}/src ${CMAKE_CURRENT_BINARY_DIR}/lowering-compiled)
endif()
