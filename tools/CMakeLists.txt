include(GNUInstallDirs)
find_package(CLI11 REQUIRED)

# The command finds its other files from its own place, in the build folder as when installed.
set(bin ${PROJECT_BINARY_DIR}/bin)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
file(MAKE_DIRECTORY ${bin})
foreach(name failing-gpu four-gpus laptop workstation)
  configure_file(machines/${name}.json ${bin}/${bin_to_data}/clutil/machines/${name}.json COPYONLY)
endforeach()

add_subdirectory(emulator)
add_subdirectory(simulator)
add_subdirectory(virtual_device)
foreach(folder command text trace_report)
  clutil_add_headers(${folder} FOLDER ${folder})
endforeach()

add_library(clutil_trace_report STATIC
  trace_report/advice.cpp
  trace_report/losses.cpp
  trace_report/page.cpp
  trace_report/series.cpp
  trace_report/steps.cpp
  trace_report/summary.cpp
  trace_report/trace_reader.cpp
  text/terminal.cpp)
clutil_configure(clutil_trace_report)
# It has its own kind of Json, which keeps no order.
set_source_files_properties(trace_report/trace_reader.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(clutil_trace_report PUBLIC clutil_internals clutil_text_headers clutil_trace_report_headers)
clutil_embed_kernels(clutil_trace_report HEADER page_files.hpp NAMESPACE page_files
                     FILES trace_report/page.html trace_report/page.css trace_report/page.js trace_report/charts.js)

add_executable(clutil_command
  command/analyse.cpp
  command/cache.cpp
  command/child.cpp
  command/devices.cpp
  command/emulate.cpp
  command/files.cpp
  command/layers.cpp
  command/main.cpp
  command/measure.cpp
  command/probe.cpp
  command/report.cpp
  command/run.cpp
  command/simulate.cpp
  command/trials.cpp
  command/tune.cpp)
clutil_configure(clutil_command)
target_link_libraries(clutil_command PRIVATE clutil_command_headers clutil_simulator clutil_trace_report CLI11::CLI11)
target_compile_definitions(clutil_command PRIVATE
  CLUTIL_VERSION="${PROJECT_VERSION}"
  CLUTIL_EMULATOR="${bin_to_lib}/clutil/$<TARGET_FILE_NAME:clutil_emulator>"
  CLUTIL_VIRTUAL_DEVICE="${bin_to_lib}/clutil/$<TARGET_FILE_NAME:clutil_virtual_device>"
  CLUTIL_MACHINES="${bin_to_data}/clutil/machines")
# Only reading a trace takes time of its own; optimising the rest would triple the build's.
target_compile_options(clutil_command PRIVATE -O0)
set_target_properties(clutil_command PROPERTIES OUTPUT_NAME clutil RUNTIME_OUTPUT_DIRECTORY ${bin})
if(BUILD_SHARED_LIBS)
  set_target_properties(clutil_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
endif()
clutil_embed_kernels(clutil_command FILES command/measure.cl)
add_dependencies(clutil_command clutil_emulator clutil_virtual_device)

if(CLUTIL_INSTALL)
  install(TARGETS clutil_command)
  install(TARGETS clutil_emulator clutil_virtual_device DESTINATION ${CMAKE_INSTALL_LIBDIR}/clutil)
  install(DIRECTORY machines DESTINATION ${CMAKE_INSTALL_DATADIR}/clutil)
endif()
