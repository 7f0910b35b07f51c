//! Draws the values that an admin might give a setting, or a mapper a property.
//!
//! They stay near the default or near what the code compares with, since a wild one would only show
//! that the mod trusts its settings.

use super::dice::Dice;
use crate::compile::Program;
use crate::heap::ObjId;
use crate::schema::{ClassId, FieldId, Type};
use crate::settings::class_path;

/// A variable that can hold one of these, and has no default, is given a placeholder.
const ASSET_CLASSES: [&str; 3] = ["Engine.Texture", "Engine.Sound", "Engine.StaticMesh"];

/// A value for a variable of `class`, as `defaultproperties` would have it. It is `None` for a type
/// of which no value can be guessed.
pub fn draw(program: &Program, class: ClassId, field: FieldId, dice: &mut Dice) -> Option<String> {
    let schema = &program.schema;
    let &word = program.image.field(program.image.defaults(class), field).first()?;
    Some(match schema[field].ty {
        Type::Bool => (word == 0).to_string(),
        Type::Enum(id) => schema.text(*dice.pick(&schema[id].tags)?).to_owned(),
        Type::Byte => (draw_number(program, field, word as f32, dice) as u8).to_string(),
        Type::Int => (draw_number(program, field, word as i32 as f32, dice) as i32).to_string(),
        Type::Float => draw_number(program, field, f32::from_bits(word), dice).to_string(),
        Type::Class(base) if ObjId(word) == ObjId::NONE => {
            let fits = |&class: &ClassId| schema.descends(class, base) && schema.is_concrete(class);
            let (own, stock): (Vec<_>, Vec<_>) =
                schema.class_ids().filter(fits).partition(|&class| schema[class].own);
            let candidates = if own.is_empty() { stock } else { own };
            let &chosen = dice.pick(&candidates)?;
            // Among all actors or objects, nearly any would be the wrong kind.
            if base == schema.core.object || Some(base) == schema.core.actor {
                return None;
            }
            format!("class'{}'", class_path(schema, chosen))
        }
        Type::Object(kind) if ObjId(word) == ObjId::NONE => {
            let mut assets =
                ASSET_CLASSES.iter().filter_map(|path| schema.class_by_path(path, None));
            let asset = schema.class_name(assets.find(|&class| schema.descends(class, kind))?);
            format!("{asset}'Map.{}'", schema.text(schema[field].name))
        }
        _ => return None,
    })
}

fn draw_number(program: &Program, field: FieldId, default: f32, dice: &mut Dice) -> f32 {
    let thresholds = program.survey.thresholds.get(&field).map_or(&[][..], Vec::as_slice);
    if let Some(&threshold) = dice.pick(thresholds).filter(|&&it| it >= 0.0)
        && dice.chance(0.5)
    {
        return threshold + dice.one_of([0.0, 1.0]);
    }
    // Many numbers are seconds to wait or points to reach, and a small one gets there in a run.
    let small = dice.within(1..=3) as f32;
    let drawn = dice.one_of([small, small, default * 2.0, (default / 2.0).ceil()]);
    if drawn.is_finite() && drawn != default { drawn } else { small + 1.0 }
}
