find_package(GTest REQUIRED)
find_package(Qt6 6.4 REQUIRED COMPONENTS Test)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp support/*.h)
add_library(graphmedic_test_support STATIC ${support})
target_include_directories(graphmedic_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(graphmedic_test_support PRIVATE GRAPHMEDIC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(graphmedic_test_support PUBLIC graphmedic_passes GTest::gmock)
# Optimizing assertions would take longer than running them.
target_compile_options(graphmedic_test_support PUBLIC -O0)

file(GLOB core CONFIGURE_DEPENDS graph/*.cpp passes/*.cpp app/cli/*.cpp)
add_executable(graphmedic-tests ${core})
target_link_libraries(graphmedic-tests PRIVATE graphmedic_test_support graphmedic_cli nlohmann_json::nlohmann_json GTest::gmock_main)
gtest_discover_tests(graphmedic-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 60)

file(GLOB window CONFIGURE_DEPENDS views/*.cpp app/gui/*.cpp app/gui/*.h)
add_executable(graphmedic-window-tests ${window})
target_link_libraries(graphmedic-window-tests PRIVATE graphmedic_test_support graphmedic_window Qt6::Test)
add_dependencies(graphmedic-window-tests graphmedic graphmedic-gui)
gtest_discover_tests(graphmedic-window-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 60)
