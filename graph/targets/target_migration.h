#pragma once

#include "base/bytes.h"
#include "base/json.h"

#include <map>

namespace gm {

/// What a target.json of version 1 means, in the keys of version 2. Throws a std::exception for a mistake in it.
Json migrateManifest(Json manifest, bool hasScript);
/// In version 1, rules/*.lua go on from rules.lua as one script, and share its locals.
void joinRules(std::map<std::string, Bytes>& files);

} // namespace gm
