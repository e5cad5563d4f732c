# Each file here compiles as it stands, and has a mistake under #ifdef MISTAKE that must give one clear first error.
file(GLOB mistakes CONFIGURE_DEPENDS *.cpp)

set(twins "")
foreach(source IN LISTS mistakes)
  string(APPEND twins "#include \"${source}\"\n")
endforeach()
file(CONFIGURE OUTPUT twins.cpp CONTENT "${twins}")

function(lowering_add_mistakes name compiler)
  set(folders "$<TARGET_PROPERTY:lowering,INTERFACE_INCLUDE_DIRECTORIES>")
  set(compile "${compiler};-std=c++20;-fsyntax-only;-I$<JOIN:${folders},;-I>")
  add_test(NAME ${name}.twins COMMAND "${compile}" -Werror ${CMAKE_CURRENT_BINARY_DIR}/twins.cpp COMMAND_EXPAND_LISTS)
  set_tests_properties(${name}.twins PROPERTIES LABELS mistakes)
  foreach(source IN LISTS mistakes)
    cmake_path(GET source STEM mistake)
    add_test(NAME ${name}.${mistake} COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compile}" -DSOURCE=${source} -P
                                             ${CMAKE_CURRENT_SOURCE_DIR}/check_first_error.cmake)
    set_tests_properties(${name}.${mistake} PROPERTIES LABELS mistakes)
  endforeach()
endfunction()

# The newest clang++ that is 16 or newer, if there is one.
function(lowering_find_clang result)
  find_program(LOWERING_CLANG NAMES clang++-21 clang++-20 clang++-19 clang++-18 clang++-17 clang++-16 clang++)
  if(LOWERING_CLANG)
    execute_process(COMMAND ${LOWERING_CLANG} -dumpversion OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(version VERSION_GREATER_EQUAL 16)
      set(${result} ${LOWERING_CLANG} PARENT_SCOPE)
    endif()
  endif()
endfunction()

lowering_add_mistakes(${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER})
lowering_find_clang(clang)
if(clang AND NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  lowering_add_mistakes(Clang ${clang})
endif()
