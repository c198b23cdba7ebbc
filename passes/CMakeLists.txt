# The C++ build of Lua unwinds with exceptions, so a script's error runs our destructors.
pkg_check_modules(Lua REQUIRED IMPORTED_TARGET lua5.4-c++)

find_package(nlohmann_json REQUIRED GLOBAL)

graphmedic_layer(graphmedic_passes)
target_link_libraries(graphmedic_passes PUBLIC graphmedic_graph PRIVATE PkgConfig::Lua nlohmann_json::nlohmann_json)

graphmedic_embed(graphmedic_passes embeddedRunners ${PROJECT_SOURCE_DIR}/resources/runners/run_tensorflow.py
                 ${PROJECT_SOURCE_DIR}/resources/targets/generate.py)

file(GLOB passes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/passes/*.lua)
graphmedic_embed(graphmedic_passes embeddedPasses ${passes})

file(GLOB help CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/help/*.md)
graphmedic_embed(graphmedic_passes embeddedHelp ${help})
