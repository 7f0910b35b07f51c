//! Writes a world down as a [`SavedWorld`]. The world itself does not change.

use indexmap::IndexSet;

use super::{SavedActor, SavedLevel, SavedOverlay, SavedPlayer, SavedSound, SavedWait, SavedWorld};
use crate::heap::{Capture, SaveError};
use crate::settings::class_path;
use crate::vm::CodePosition;
use crate::world::World;
use crate::world::activity::{Overlay, Wait};
use crate::world::actors::ActorRecord;

impl World {
    /// Call it between ticks.
    pub fn save(&self) -> Result<SavedWorld, SaveError> {
        let (host, setup) = (&self.host, &self.host.setup);
        let mut at_start = self.program().image.clone();
        setup.settings.load_defaults(&mut at_start, &self.program().image);
        let mut capture = Capture::new(&self.heap, &at_start, setup.limits.memory_bytes);

        let mut places = IndexSet::new();
        let mut actors = Vec::new();
        for actor in self.actors().chain([host.step_actor]) {
            if let Some(record) = self.record(actor) {
                actors.push(self.save_actor(record, &mut capture, &mut places));
            }
        }
        let mut players = Vec::new();
        for (controller, player) in host.roster.players() {
            let (name, controller) = (player.name.clone(), capture.reference(controller));
            players.push(SavedPlayer {
                id: player.id.0,
                name,
                controller,
                is_remote: player.is_remote,
            });
        }
        let mut data_packages = Vec::new();
        for (name, objects) in self.open_data_packages() {
            let objects = objects.into_iter().map(|object| capture.reference(object));
            data_packages.push((name.to_owned(), objects.collect()));
        }
        let mut reserved_names: Vec<String> = setup.reserved_names.iter().cloned().collect();
        reserved_names.sort_unstable();

        Ok(SavedWorld {
            level: SavedLevel {
                map: setup.map.to_string(),
                game_type: class_path(self.schema(), setup.game_type),
                options: setup.options.to_string(),
                uptime: setup.uptime,
            },
            now: host.now,
            paused: self.time_paused(),
            server_time: self.server_time(),
            tick_rate: setup.rate.0,
            random: self.random.clone(),
            reserved_names,
            actors,
            places: places.into_iter().map(|position| self.save_place(position)).collect(),
            players,
            player_ids_given: host.roster.ids_given(),
            local_controller: capture.reference(host.roster.local_controller()),
            client_effects: host.client_effects.iter().map(|&it| capture.reference(it)).collect(),
            sounds: self.save_sounds(&mut capture),
            data_packages,
            heap: capture.finish()?,
        })
    }

    /// Takes back the predictions that have no answer yet, and saves what is left. The world is of
    /// no more use then.
    pub fn save_without_predictions(&mut self) -> Result<SavedWorld, SaveError> {
        self.roll_back();
        self.save()
    }

    fn save_actor(
        &self,
        record: &ActorRecord,
        capture: &mut Capture<'_>,
        places: &mut IndexSet<CodePosition>,
    ) -> SavedActor {
        let activity = &record.activity;
        let code = activity
            .code
            .map(|(position, wait)| (places.insert_full(position).0 as u32, self.save_wait(wait)));
        let overlay = activity.overlay.map(|overlay| match overlay {
            Overlay::Running { length, end } => SavedOverlay::Running { length, end },
            Overlay::Expired { length, material } => {
                SavedOverlay::Expired { length, material: capture.reference(material) }
            }
        });
        SavedActor {
            actor: capture.reference(record.id),
            is_copy: record.is_copy,
            is_torn_off: record.is_torn_off,
            net_update: record.net_update.clone(),
            code,
            timer: activity.timer,
            life_end: activity.life_end,
            overlay,
            channels: activity.channels.all().to_vec(),
            rotation_carry: activity.rotation_carry,
            shared: activity.shared.as_deref().cloned(),
            starts: activity.starts.clone(),
        }
    }

    fn save_wait(&self, wait: Wait) -> SavedWait {
        let schema = self.schema();
        match wait {
            Wait::Until(moment) => SavedWait::Until(moment),
            Wait::Animation(channel) => SavedWait::Animation(channel),
            Wait::Action(action) => SavedWait::Action(action),
            Wait::Native(function) => SavedWait::Native(
                schema.class_name(schema[function].class).to_owned(),
                schema.text(schema[function].name).to_owned(),
            ),
        }
    }

    fn save_sounds(&self, capture: &mut Capture<'_>) -> Vec<SavedSound> {
        let mut saved = Vec::new();
        for (slot, sound) in self.host.sound_slots.playing_at(self.host.now) {
            if let Some(actor) = sound.subject.0.and_then(|handle| self.heap.resolve(handle)) {
                let (name, is_mine, end) = (sound.name.clone(), sound.is_mine, sound.end);
                saved.push(SavedSound {
                    actor: capture.reference(actor),
                    slot,
                    name,
                    is_mine,
                    end,
                });
            }
        }
        saved
    }
}
