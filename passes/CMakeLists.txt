# The C++ build of Lua unwinds with exceptions, so a script's error runs our destructors.
pkg_check_modules(Lua REQUIRED IMPORTED_TARGET lua5.4-c++)
find_package(Boost REQUIRED)
find_package(ZLIB REQUIRED)
find_package(LibArchive REQUIRED)

graphmedic_layer(graphmedic_passes "authoring|diagnosis|explain|pipeline" "deploy/(isolate|job)" deploy/verify
                 deploy/split)
set_source_files_properties(deploy/split/minimum_cut.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(graphmedic_passes PUBLIC graphmedic_graph
                      PRIVATE PkgConfig::Lua nlohmann_json::nlohmann_json Boost::headers ZLIB::ZLIB
                              LibArchive::LibArchive)

graphmedic_embed_folder(graphmedic_passes embeddedRunners runners)
graphmedic_embed_folder(graphmedic_passes embeddedPackage package)
graphmedic_embed_folder(graphmedic_passes embeddedPrelude prelude)
graphmedic_embed_folder(graphmedic_passes embeddedPasses passes)
graphmedic_embed_folder(graphmedic_passes embeddedLayers layers)
graphmedic_embed_folder(graphmedic_passes embeddedHelp help)
