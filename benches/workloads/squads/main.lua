-- Small accessors through other objects, and several results: two squads trade blows.
local floor, min = math.floor, math.min

local Team = {}
Team.__index = Team
function Team:get_index() return self.index end
function Team:add_score(points) self.score = self.score + points end

local Soldier = {}
Soldier.__index = Soldier
function Soldier:get_team() return self.team end
function Soldier:get_health() return self.health end
function Soldier:get_power() return self.power end
function Soldier:is_alive() return self.health > 0 end
function Soldier:is_enemy_of(other) return other:get_team():get_index() ~= self.team:get_index() end
function Soldier:respawn() self.health, self.armor = 100, 50 end

function Soldier:absorb(damage)
  local absorbed = min(self.armor, floor(damage / 2))
  self.armor = self.armor - absorbed
  return damage - absorbed, absorbed
end

local teams, soldiers = {}, {}
for i = 0, 1 do teams[i + 1] = setmetatable({ index = i, score = 0 }, Team) end
for i = 0, 31 do
  soldiers[i + 1] = setmetatable({ team = teams[i % 2 + 1], power = 5 + i }, Soldier)
  soldiers[i + 1]:respawn()
end

local function weakest_enemy(attacker)
  local weakest, lowest = nil, 1000
  for i = 1, #soldiers do
    local other = soldiers[i]
    if other:is_alive() and attacker:is_enemy_of(other) and other:get_health() < lowest then
      weakest, lowest = other, other:get_health()
    end
  end
  return weakest, lowest
end

local checksum = 0
for _ = 1, 150 do
  for turn = 0, 1023 do
    local attacker = soldiers[turn % 32 + 1]
    local victim, lowest = weakest_enemy(attacker)
    local damage, absorbed = victim:absorb(attacker:get_power())
    victim.health = victim.health - damage
    if not victim:is_alive() then
      attacker:get_team():add_score(1)
      victim:respawn()
    end
    checksum = (checksum * 31 + lowest + absorbed + teams[1].score) % 0x1000000
  end
end
print(checksum)
