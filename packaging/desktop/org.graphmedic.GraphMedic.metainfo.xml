<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.graphmedic.GraphMedic</id>
  <name>GraphMedic</name>
  <summary>Repair TensorFlow and OpenVINO models that will not load</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>Apache-2.0 AND GPL-3.0-only</project_license>
  <description>
    <p>
      GraphMedic draws a GraphDef, MetaGraph, SavedModel or IR, marks every fault with its cause, repairs it, and saves a
      file that the runtime loads. It needs neither TensorFlow nor OpenVINO for that.
    </p>
  </description>
  <launchable type="desktop-id">graphmedic.desktop</launchable>
  <provides>
    <binary>graphmedic</binary>
    <binary>graphmedic-gui</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
