# Every dependency is header-only, so finding one header of each is enough, whatever its version or packaging.
include_guard(GLOBAL)

function(lowering_find_header name header debian_package)
  find_path(LOWERING_${name}_DIR ${header})
  if(NOT LOWERING_${name}_DIR)
    message(FATAL_ERROR "lowering needs ${name} (<${header}>). On Debian or Ubuntu: apt install ${debian_package}. "
                        "If it is installed elsewhere, add its prefix to CMAKE_PREFIX_PATH.")
  endif()
endfunction()

# Gives `target` the library's dependencies.
function(lowering_add_dependencies target)
  lowering_find_header(Boost boost/hana/basic_tuple.hpp libboost-dev)
  lowering_find_header(range-v3 range/v3/view/reverse.hpp librange-v3-dev)
  lowering_find_header(flatbuffers flatbuffers/flatbuffers.h libflatbuffers-dev)
  lowering_find_header(RapidJSON rapidjson/document.h rapidjson-dev)
  lowering_find_header(xxHash xxhash.h libxxhash-dev)
  foreach(name Boost range-v3 flatbuffers RapidJSON xxHash)
    target_include_directories(${target} SYSTEM INTERFACE $<BUILD_INTERFACE:${LOWERING_${name}_DIR}>)
  endforeach()
endfunction()
