-- More of `lib`: lists, and searches through a graph.

local host = ...
local lib = host.exports.lib

function lib.append(list, items)
  return table.move(items, 1, #items, #list + 1, list)
end

function lib.contains(list, wanted)
  for _, item in ipairs(list) do
    if item == wanted then
      return true
    end
  end
  return false
end

function lib.any(list, test)
  for _, item in ipairs(list) do
    if test(item) then
      return true
    end
  end
  return false
end

function lib.filter(list, test)
  local kept = {}
  for _, item in ipairs(list) do
    if test(item) then
      kept[#kept + 1] = item
    end
  end
  return kept
end

function lib.map(list, change)
  local changed = {}
  for position, item in ipairs(list) do
    changed[position] = change(item)
  end
  return changed
end

-- Of lists of numbers. One that is nil equals none.
function lib.equal(left, right)
  return left ~= nil and right ~= nil and table.concat(left, ",") == table.concat(right, ",")
end

-- Calls step(item, visit) once for each start, and for each item that a step visits, nearest first. It ends at the
-- first step that returns something true, and returns that or nil, and then the items that were met.
function lib.search(starts, step)
  local items, is_met = {}, {}
  local function visit(item)
    if not is_met[item] then
      items[#items + 1], is_met[item] = item, true
    end
  end
  for _, start in ipairs(starts) do
    visit(start)
  end
  for _, item in ipairs(items) do
    local found = step(item, visit)
    if found then
      return found, items
    end
  end
  return nil, items
end
