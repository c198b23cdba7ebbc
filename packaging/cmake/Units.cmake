# graphmedic_units(TARGET [FOLDERS...]) compiles the sources of each top folder as one unit. Each FOLDERS, such as
# "diff|keys", makes one unit of those instead. A file by itself spends most of its time on the same headers and
# templates as its neighbours.
function(graphmedic_units target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${GRAPHMEDIC_UNITS} UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
        string(REGEX MATCH "^[^/]+" unit ${path})
        foreach(folders IN LISTS ARGN)
            if(path MATCHES "^(${folders})/")
                set(unit ${folders})
            endif()
        endforeach()
        string(MAKE_C_IDENTIFIER ${unit} unit)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
    endforeach()
endfunction()
