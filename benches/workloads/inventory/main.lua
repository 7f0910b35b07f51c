-- Records in a list: picking items up, stacking them, using them and losing them.
local min, remove = math.min, table.remove
local floor = math.floor
local seed = 0

local function roll(range)
  seed = (seed * 1101 + 12345) % 0x100000
  return floor(seed / 256) % range
end

local bag = {}

local function find(kind)
  for i = 1, #bag do
    if bag[i].kind == kind then return i end
  end
end

local function pick_up(kind, count)
  local slot = find(kind)
  if slot then
    local item = bag[slot]
    item.count = min(item.count + count, 9)
  else
    bag[#bag + 1] = { kind = kind, count = count, weight = 1 + kind % 4, wear = 0 }
  end
end

local function spend(kind)
  local slot = find(kind)
  if not slot then return end
  local item = bag[slot]
  item.count, item.wear = item.count - 1, item.wear + 3
  if item.count == 0 or item.wear > 10 then remove(bag, slot) end
end

local function burden()
  local total = 0
  for i = 1, #bag do
    local item = bag[i]
    total = total + item.count * item.weight
  end
  return total
end

local checksum = 0
for _ = 1, 150 do
  for turn = 0, 3999 do
    pick_up(roll(32), 1 + turn % 2)
    spend(roll(32))
    spend(roll(32))
    checksum = (checksum * 31 + burden()) % 0x1000000
  end
end
print(checksum)
