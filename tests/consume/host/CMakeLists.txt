# A host compiler with ops/ and passes/ folders of its own. WAY says how it gets the library, and FROM where.
cmake_minimum_required(VERSION 3.22)
project(host LANGUAGES CXX)

if(WAY STREQUAL "package")
  find_package(lowering REQUIRED PATHS ${FROM} NO_DEFAULT_PATH)
elseif(WAY STREQUAL "subdirectory")
  add_subdirectory(${FROM} lowering)
else()
  include(FetchContent)
  FetchContent_Declare(lowering GIT_REPOSITORY ${FROM} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(lowering)
endif()

add_executable(host main.cpp banner.cpp)
target_link_libraries(host PRIVATE lowering::lowering)
target_include_directories(host PRIVATE .)
target_compile_options(host PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Werror)
