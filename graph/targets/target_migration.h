#pragma once

#include "base/json.h"
#include "targets/target_folder.h"

namespace gm {

/// What a target.json of version 1 means, in the keys of version 2. Throws a std::exception for a mistake in it.
/// Its rules/*.lua go on from rules.lua, and share its locals, so they are joined into that.
Json migrateManifest(Json manifest, TargetFiles& files, const TargetFinder& findOther);

} // namespace gm
