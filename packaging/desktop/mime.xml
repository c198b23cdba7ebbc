<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tensorflow-graph">
    <comment>TensorFlow graph</comment>
    <glob pattern="*.pb" weight="40"/>
  </mime-type>
  <mime-type type="text/x-tensorflow-graph">
    <comment>TensorFlow graph as text</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.pbtxt" weight="40"/>
  </mime-type>
  <mime-type type="application/x-tensorflow-metagraph">
    <comment>TensorFlow MetaGraph</comment>
    <glob pattern="*.ckpt.meta"/>
    <glob pattern="*.ckpt-*.meta"/>
  </mime-type>
  <mime-type type="application/x-keras">
    <comment>Keras model</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.keras"/>
  </mime-type>
  <mime-type type="application/x-openvino-ir+xml">
    <comment>OpenVINO model</comment>
    <sub-class-of type="application/xml"/>
    <magic priority="60">
      <match type="string" offset="0:128" value="&lt;net ">
        <match type="string" offset="0:512" value="&lt;layers&gt;"/>
      </match>
    </magic>
  </mime-type>
</mime-info>
