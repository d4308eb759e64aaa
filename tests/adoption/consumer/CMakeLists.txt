cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES CXX)

if(FILCH_URL)
  include(FetchContent)
  FetchContent_Declare(filch GIT_REPOSITORY "${FILCH_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(filch)
else()
  find_package(filch 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE filch::filch)
