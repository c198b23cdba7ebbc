find_package(GTest REQUIRED)
find_package(Qt6 6.4 REQUIRED COMPONENTS Test)
include(GoogleTest)
set(timeout 60)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    set(timeout 300)
endif()

file(GLOB support CONFIGURE_DEPENDS support/*.cpp support/*.h)
add_library(graphmedic_test_support STATIC ${support})
graphmedic_units(graphmedic_test_support)
target_include_directories(graphmedic_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(graphmedic_test_support PRIVATE GRAPHMEDIC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(graphmedic_test_support PUBLIC graphmedic_pictures GTest::gmock)
# Optimizing assertions would take longer than running them.
target_compile_options(graphmedic_test_support PUBLIC -O0)

add_library(graphmedic_fuzzed_readers STATIC fuzz/readers.cpp)
target_include_directories(graphmedic_fuzzed_readers PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(graphmedic_fuzzed_readers PUBLIC graphmedic_pictures)
# They are declared in every build, so that the linter knows their flags.
foreach(reader wire text ir checkpoint events recipe target npy)
    add_executable(fuzz-${reader} EXCLUDE_FROM_ALL fuzz/entry.cpp)
    target_compile_definitions(fuzz-${reader} PRIVATE GRAPHMEDIC_READER="${reader}")
    target_link_libraries(fuzz-${reader} PRIVATE graphmedic_fuzzed_readers -fsanitize=fuzzer)
endforeach()

add_executable(graphmedic-window-benchmark benchmarks/window.cpp)
target_link_libraries(graphmedic-window-benchmark PRIVATE graphmedic_window)

add_executable(graphmedic-network-survey network/survey.cpp)
target_link_libraries(graphmedic-network-survey PRIVATE graphmedic_test_support)

file(GLOB core CONFIGURE_DEPENDS graph/*.cpp passes/*.cpp app/cli/*.cpp)
add_executable(graphmedic-tests ${core})
graphmedic_units(graphmedic-tests)
target_link_libraries(graphmedic-tests PRIVATE graphmedic_test_support graphmedic_cli graphmedic_fuzzed_readers
                      nlohmann_json::nlohmann_json GTest::gmock_main)
add_dependencies(graphmedic-tests graphmedic)
gtest_discover_tests(graphmedic-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT ${timeout})

file(GLOB window CONFIGURE_DEPENDS views/*.cpp app/gui/*.cpp app/gui/*.h)
add_executable(graphmedic-window-tests ${window})
graphmedic_units(graphmedic-window-tests "app|views")
target_link_libraries(graphmedic-window-tests PRIVATE graphmedic_test_support graphmedic_window Qt6::Test)
add_library(stand_in_openvino MODULE data/stand_in_openvino.cpp)
add_library(stand_in_openvino_saving MODULE data/stand_in_openvino.cpp data/stand_in_openvino_saving.cpp)
target_compile_definitions(stand_in_openvino_saving PRIVATE _GLIBCXX_USE_CXX11_ABI=0)
set_target_properties(stand_in_openvino stand_in_openvino_saving
                      PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:graphmedic>)
add_dependencies(graphmedic-tests stand_in_openvino stand_in_openvino_saving)
add_dependencies(graphmedic-window-tests graphmedic graphmedic-gui stand_in_openvino stand_in_openvino_saving)
# tests/journeys/run.sh runs those that need the real runtimes.
gtest_discover_tests(graphmedic-window-tests DISCOVERY_MODE PRE_TEST TEST_FILTER -Journey.* PROPERTIES TIMEOUT ${timeout})
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
    target_sources(graphmedic-gui PRIVATE app/gui/thread_sanitizer.cpp)
endif()
