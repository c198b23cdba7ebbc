#pragma once

#include "base/json.h"

namespace gm {

/// What a target.json of version 1 means, in the keys of version 2. Throws a std::exception for a mistake in it.
Json migrateManifest(Json manifest, bool hasScript);

} // namespace gm
