#pragma once

// Layers are declared in Lua: in resources/layers, and in the user's layers/ folder.

#include "network/recognised_layer.h"

struct lua_State;

namespace gm {

class Analysis;
class Library;

/// Those of the graphs that the model's outputs need.
RecognisedLayers recogniseLayers(const std::shared_ptr<const Analysis>& analysis, const Library* library);

/// Lets the prelude load the files that declare layers.
void defineLayerFiles(lua_State* lua);

} // namespace gm
