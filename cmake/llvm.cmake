# Finds a clang and the LLVM that reads its output, version 15 or later, and sets CLUTIL_CLANG,
# CLUTIL_LLVM_VERSION, CLUTIL_LLVM_INCLUDE_DIR and CLUTIL_LLVM_LIBRARY. Otherwise it sets none.
function(clutil_is_usable_llvm result config)
  execute_process(COMMAND ${config} --version --bindir --includedir --libdir OUTPUT_VARIABLE facts)
  string(REGEX MATCHALL "[^\n]+" facts "${facts}")
  list(POP_FRONT facts version bin include lib)
  if(version VERSION_LESS 15 OR NOT EXISTS ${bin}/clang OR NOT EXISTS ${include}/llvm-c/Core.h OR
     NOT EXISTS ${lib}/libLLVM.so)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# The oldest first: it is the likeliest to be the one that PoCL has loaded anyway.
set(names)
foreach(version RANGE 15 40)
  list(APPEND names llvm-config-${version})
endforeach()
find_program(CLUTIL_LLVM_CONFIG NAMES ${names} llvm-config VALIDATOR clutil_is_usable_llvm
             DOC "The llvm-config of the LLVM for the kernel analyser")
if(NOT CLUTIL_LLVM_CONFIG)
  message(WARNING "clang and the headers of LLVM 15 or later were not found, so clutil will not "
                  "analyse kernels: an array without a promise may be touched anywhere. Install "
                  "llvm-N-dev and clang-N, or set CLUTIL_BUILD_ANALYSER=OFF.")
  return()
endif()
execute_process(COMMAND ${CLUTIL_LLVM_CONFIG} --version --bindir --includedir --libdir
                OUTPUT_VARIABLE facts)
string(REGEX MATCHALL "[^\n]+" facts "${facts}")
list(POP_FRONT facts version bin CLUTIL_LLVM_INCLUDE_DIR lib)
string(REGEX MATCH "^[0-9]+" CLUTIL_LLVM_VERSION ${version})
set(CLUTIL_CLANG ${bin}/clang)
set(CLUTIL_LLVM_LIBRARY ${lib}/libLLVM.so)
