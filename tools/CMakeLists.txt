lowering_find_header(CLI11 CLI/CLI.hpp libcli11-dev)

add_executable(lowering_command main.cpp)
target_link_libraries(lowering_command PRIVATE lowering_targets lowering_warnings)
set_target_properties(lowering_command PROPERTIES OUTPUT_NAME lowering RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS lowering_command COMPONENT command)

# They are linked last, so that of a function that they share with the rest, the linker keeps the copy for any CPU.
function(lowering_add_kernels name)
  add_library(lowering_${name} STATIC math_kernels.cpp)
  target_link_libraries(lowering_${name} PRIVATE lowering::lowering)
  target_include_directories(lowering_${name} SYSTEM PRIVATE ${LOWERING_EIGEN_DIR})
  target_compile_definitions(lowering_${name} PRIVATE LOWERING_KERNELS=${name}_kernels Eigen=Eigen_${name} NDEBUG)
  target_compile_options(lowering_${name} PRIVATE -O2 -w ${ARGN})
  target_link_libraries(lowering_command PRIVATE lowering_${name})
endfunction()

find_path(LOWERING_EIGEN_DIR unsupported/Eigen/SpecialFunctions PATH_SUFFIXES eigen3)
if(NOT LOWERING_EIGEN_DIR)
  message(WARNING "Eigen was not found, so calibrating will be slow. On Debian: apt install libeigen3-dev")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND NOT WIN32)
  target_compile_definitions(lowering_command PRIVATE LOWERING_KERNELS_FOR_X86)
  lowering_add_kernels(avx2 -mavx2 -mfma)
  lowering_add_kernels(avx512 -mavx512f -mavx512dq -mfma)
else()
  target_compile_definitions(lowering_command PRIVATE LOWERING_BASELINE_KERNELS)
  lowering_add_kernels(baseline)
endif()

# Loading libstdc++ takes a fifth of a small conversion, and a wheel should not depend on the system's.
include(CheckLinkerFlag)
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" LOWERING_HAS_STATIC_RUNTIME)
if(MINGW)
  target_link_options(lowering_command PRIVATE -static) # its threads are a library too
elseif(LOWERING_HAS_STATIC_RUNTIME)
  target_link_options(lowering_command PRIVATE -static-libstdc++ -static-libgcc)
endif()

# These belong to the tests, but are built as the command is. One runs a million passes, and one must give its bytes.
if(EXISTS ${PROJECT_SOURCE_DIR}/tests/edits)
  add_executable(lowering_edits EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/edits/main.cpp)
  target_link_libraries(lowering_edits PRIVATE lowering::compiled lowering_warnings)
  add_executable(convert_in_cpp EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/runtime/convert_in_cpp.cpp)
  target_link_libraries(convert_in_cpp PRIVATE lowering::compiled lowering_warnings)
  target_compile_definitions(lowering_edits PRIVATE LOWERING_SAMPLES="${PROJECT_SOURCE_DIR}/samples")
endif()
