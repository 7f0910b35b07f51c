//! Numbers the replicated variables of each class, so that an update can name one in a byte or two.
//!
//! A layout follows from the compiled program alone. The handshake has checked that both sides run
//! the same program, so they agree on every number without sending any.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{World, quantise};
use crate::heap::{Heap, ObjId, Value};
use crate::schema::{ClassId, FieldId, Flags, RuleId, Schema, Type};

/// One value that is replicated: a variable, or an element of a static array.
#[derive(Clone)]
pub struct Slot {
    pub field: FieldId,
    pub element: Option<u32>,
    /// Where the value is in the actor, in words.
    pub offset: u32,
    pub ty: Type,
    /// An index into [`Layout::rules`].
    pub rule: usize,
    /// How many words the value takes.
    pub width: u32,
}

/// Slots that lie close together in an actor, so that one comparison can tell that none has
/// changed.
#[derive(Clone)]
pub struct SlotBlock {
    pub slots: Vec<usize>,
    /// From the first word of the first slot to the last of the last.
    pub words: Range<usize>,
}

/// A block takes no further slot that would make it longer than this.
const BLOCK_WORDS_MAX: usize = 32;

/// The replicated variables of one class.
#[derive(Clone)]
pub struct Layout {
    /// In the order of declaration, base classes first.
    pub slots: Vec<Slot>,
    /// The same slots, in groups.
    pub blocks: Vec<SlotBlock>,
    /// The replication conditions that its slots depend on, each once.
    pub rules: Vec<RuleId>,
    /// The class's defaults as compiled.
    pub defaults: Arc<[Value]>,
    /// The slots of the `config` and `localized` variables, whose defaults each machine's own
    /// settings can change.
    pub settings: Vec<usize>,
    /// The variables that the engine works out only when they are read, as it does `LifeSpan`.
    pub computed: Vec<FieldId>,
    /// The indices of those `rules` that may ask the `LevelInfo` which client they are tested for.
    pub rules_of_viewer: Vec<usize>,
    /// The slots of `Role`, `RemoteRole` and `bNetOwner`, whose values differ from client to
    /// client.
    pub personal: [Option<usize>; 3],
}

/// The layout of each class, made when it is first needed. All worlds of a game share them.
#[derive(Clone)]
pub(super) struct Layouts(Arc<[OnceLock<Arc<Layout>>]>);

impl Layouts {
    pub fn new(schema: &Schema) -> Layouts {
        Layouts(schema.class_ids().map(|_| OnceLock::new()).collect())
    }
}

impl World {
    pub fn layout_of(&self, actor: ObjId) -> Arc<Layout> {
        self.layout_of_class(self.heap.class_of(actor))
    }

    pub fn layout_of_class(&self, class: ClassId) -> Arc<Layout> {
        let layout = &self.host.layouts.0[class.0 as usize];
        layout.get_or_init(|| Arc::new(Layout::new(self, class))).clone()
    }
}

impl Layout {
    fn new(world: &World, class: ClassId) -> Layout {
        let program = world.program();
        let schema = world.schema();
        let vars = &world.bindings().actor;
        let mut slots = Vec::new();
        let mut rules = Vec::new();
        for id in schema.all_fields(class) {
            let field = &schema[id];
            let Some(rule) =
                field.rule.filter(|_| !matches!(field.ty, Type::Array(_) | Type::Error))
            else {
                continue;
            };
            if !rules.contains(&rule) {
                rules.push(rule);
            }
            let rule = rules.iter().position(|&known| known == rule).expect("added above");
            let ty = field.ty.item();
            let len = if let Type::Fixed(_, len) = field.ty { Some(len) } else { None };
            for index in 0..len.unwrap_or(1) {
                slots.push(Slot {
                    field: id,
                    element: len.and(Some(index)),
                    offset: field.offset + index * schema.width(ty),
                    ty,
                    rule,
                    width: schema.width(ty),
                });
            }
        }
        let image = &program.image;
        let condition = |rule: RuleId| program.code(schema[rule].condition);
        let reads_viewer = |&index: &usize| world.may_read_viewer(class, condition(rules[index]));
        let is_setting =
            |slot: &Slot| schema[slot.field].flags.intersects(Flags::CONFIG | Flags::LOCALIZED);
        let is_computed =
            |field: &FieldId| schema[*field].hook.is_some_and(|hook| hook.refreshes());
        Layout {
            computed: slots.iter().map(|slot| slot.field).filter(is_computed).collect(),
            settings: (0..slots.len()).filter(|&index| is_setting(&slots[index])).collect(),
            defaults: slots.iter().map(|slot| slot.read(image, image.defaults(class))).collect(),
            rules_of_viewer: (0..rules.len()).filter(reads_viewer).collect(),
            blocks: blocks_of(&slots),
            personal: [vars.role.offset, vars.remote_role.offset, vars.net_owner.offset]
                .map(|offset| slots.iter().position(|slot| slot.offset == offset)),
            slots,
            rules,
        }
    }

    /// The values that a placed actor starts with on every client. Clients drop the placed actors
    /// that are not permanent, so references to those are `None`.
    pub fn placed_values(&self, world: &World, actor: ObjId) -> Arc<[Value]> {
        fn forget_dropped(world: &World, value: &mut Value) {
            match value {
                Value::Object(object)
                    if world.is_in_world(*object) && !world.is_permanent(*object) =>
                {
                    *object = ObjId::NONE
                }
                Value::List(items) => {
                    for item in items {
                        forget_dropped(world, item);
                    }
                }
                _ => {}
            }
        }
        let mut values: Vec<Value> =
            self.slots.iter().map(|slot| slot.read(&world.heap, actor)).collect();
        for value in &mut values {
            forget_dropped(world, value);
        }
        values.into()
    }
}

/// The order of declaration is not always that of the offsets, and no two blocks may overlap.
fn blocks_of(slots: &[Slot]) -> Vec<SlotBlock> {
    let mut by_offset: Vec<usize> = (0..slots.len()).collect();
    by_offset.sort_by_key(|&index| slots[index].offset);
    let mut blocks: Vec<SlotBlock> = Vec::new();
    for index in by_offset {
        let words = slots[index].word_range();
        match blocks.last_mut() {
            Some(block) if words.end - block.words.start <= BLOCK_WORDS_MAX => {
                block.slots.push(index);
                block.words.end = words.end;
            }
            _ => blocks.push(SlotBlock { slots: vec![index], words }),
        }
    }
    blocks
}

impl Slot {
    /// Where the value is among the words of an actor.
    #[inline]
    pub fn word_range(&self) -> Range<usize> {
        self.offset as usize..(self.offset + self.width) as usize
    }

    /// The actor's value as it is stored.
    pub fn words<'h>(&self, heap: &'h Heap, actor: ObjId) -> &'h [u32] {
        heap.span(actor, self.offset, self.width)
    }

    /// The actor's value, as a client would get it.
    pub fn read(&self, heap: &Heap, actor: ObjId) -> Value {
        let mut value = heap.load(self.ty, self.words(heap, actor));
        quantise(heap, self.ty, &mut value, false);
        value
    }
}
