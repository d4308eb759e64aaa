# Builds the library alone, for FetchContent and add_subdirectory. Meson builds everything else, and installs.
cmake_minimum_required(VERSION 3.18)
project(filch LANGUAGES CXX)

option(FILCH_HIGHWAY "Sort numbers with Highway, if it is installed" ON)

find_package(Threads REQUIRED)
find_path(FILCH_CONCURRENTQUEUE_DIR concurrentqueue/concurrentqueue.h)
if(NOT FILCH_CONCURRENTQUEUE_DIR)
  message(FATAL_ERROR "filch needs <concurrentqueue/concurrentqueue.h> (libconcurrentqueue-dev in Debian)")
endif()

add_library(filch)
add_library(filch::filch ALIAS filch)
foreach(module runtime scheduler delayed stealing)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${module}/*.cpp")
  target_sources(filch PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${module})
  target_include_directories(filch PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/${module}>")
endforeach()

# A module is one unit whose functions nobody replaces, so that calls within it can be inlined.
set_target_properties(filch PROPERTIES
  POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_MODE GROUP DEFINE_SYMBOL "")
target_compile_options(filch PRIVATE
  -fno-semantic-interposition -ftls-model=initial-exec $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_compile_features(filch PUBLIC cxx_std_20)
target_include_directories(filch SYSTEM PRIVATE "${FILCH_CONCURRENTQUEUE_DIR}")
target_link_libraries(filch PUBLIC Threads::Threads)
target_link_options(filch PRIVATE "LINKER:-z,nodelete,-Bsymbolic-functions")

if(FILCH_HIGHWAY)
  find_package(hwy QUIET)
  if(TARGET hwy::hwy_contrib)
    target_link_libraries(filch PRIVATE hwy::hwy_contrib)
    target_compile_definitions(filch PRIVATE FILCH_HIGHWAY)
  endif()
endif()
