# Each file here compiles as it stands, and has a mistake under #ifdef MISTAKE that must give one clear first error.
file(GLOB mistakes CONFIGURE_DEPENDS *.cpp)

set(twins "")
foreach(source IN LISTS mistakes)
  string(APPEND twins "#include \"${source}\"\n")
endforeach()
file(CONFIGURE OUTPUT twins.cpp CONTENT "${twins}")

set(folders "$<TARGET_PROPERTY:lowering,INTERFACE_INCLUDE_DIRECTORIES>")
set(compile "${CMAKE_CXX_COMPILER};-std=c++20;-fsyntax-only;-I$<JOIN:${folders},;-I>")
add_test(NAME mistakes.twins COMMAND "${compile}" -Werror ${CMAKE_CURRENT_BINARY_DIR}/twins.cpp COMMAND_EXPAND_LISTS)
set_tests_properties(mistakes.twins PROPERTIES LABELS mistakes)
foreach(source IN LISTS mistakes)
  cmake_path(GET source STEM mistake)
  add_test(NAME mistakes.${mistake} COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compile}" -DSOURCE=${source} -P
                                            ${CMAKE_CURRENT_SOURCE_DIR}/check_first_error.cmake)
  set_tests_properties(mistakes.${mistake} PROPERTIES LABELS mistakes)
endforeach()
