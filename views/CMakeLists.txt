find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Svg GLOBAL)
find_library(QSCINTILLA_LIBRARY qscintilla2_qt6 REQUIRED)

graphmedic_layer(graphmedic_views "canvas|layout|support" "dialogs|editors" "inspector|panels")
set_target_properties(graphmedic_views PROPERTIES AUTOMOC ON)
target_compile_definitions(graphmedic_views PUBLIC QT_NO_CAST_FROM_BYTEARRAY)
target_link_libraries(graphmedic_views PUBLIC graphmedic_passes Qt6::Widgets ${QSCINTILLA_LIBRARY} PRIVATE Qt6::Svg)
graphmedic_embed(graphmedic_views embeddedManual ${PROJECT_SOURCE_DIR}/docs/scripting.md)
