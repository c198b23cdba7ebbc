find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Svg GLOBAL)
find_library(QSCINTILLA_LIBRARY qscintilla2_qt6 REQUIRED)

# Pictures and the report need no Qt, so that the command line can make them too.
file(GLOB pictures CONFIGURE_DEPENDS layout/* picture/* report/*)
add_library(graphmedic_pictures STATIC ${pictures})
target_include_directories(graphmedic_pictures PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
graphmedic_units(graphmedic_pictures "layout|picture|report")
target_link_libraries(graphmedic_pictures PUBLIC graphmedic_passes)

graphmedic_layer(graphmedic_views "canvas|support" "dialogs|editors" "inspector|panels" WITHOUT ${pictures})
set_target_properties(graphmedic_views PROPERTIES AUTOMOC ON)
target_compile_definitions(graphmedic_views PUBLIC QT_NO_CAST_FROM_BYTEARRAY)
target_link_libraries(graphmedic_views PUBLIC graphmedic_pictures Qt6::Widgets ${QSCINTILLA_LIBRARY} PRIVATE Qt6::Svg)
graphmedic_embed(graphmedic_views embeddedManual ${PROJECT_SOURCE_DIR}/docs/scripting.md)
