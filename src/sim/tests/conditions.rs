//! What replication conditions give, and which of their results the server has to poll.

use super::{game_of, plan_in};
use crate::sim::Simulation;
use crate::time::Time;
use crate::trace::Kinds;

/// Evaluates `condition` on an actor after `statements`, in which it is `A` and another is `B`.
/// Gives whether it holds, and whether that may change without a write to `A`.
fn evaluate(condition: &str, statements: &str) -> (bool, bool) {
    let script = format!(
        "class Gate extends Actor;\nvar int Sent, Count;\nvar bool bOpen;\nvar Gate Other;\n\
         replication {{ reliable if ({condition}) Sent; }}\n\
         function bool IsOpen() {{ return bOpen; }}"
    );
    let scenario = format!(
        "duration = 1\n\
         actor = [{{ class = 'Gate', name = 'A' }}, {{ class = 'Gate', name = 'B' }}]\n\
         [[step]]\nat = 0\ndo = '{statements}'"
    );
    let plan = plan_in(&game_of("Gates", &[("Gate.uc", &script)]), &scenario);
    let mut simulation = Simulation::new(&plan, Kinds::NONE);
    while simulation.advance(Time::millis(100)) {}
    let (world, _) = simulation.machines();
    let actor = world.find_actor("A").unwrap();
    let sent = world.schema().find_property(world.heap.class_of(actor), "Sent").unwrap();
    let evaluation = world.condition(actor, world.schema()[sent].rule.unwrap());
    (evaluation.holds(), evaluation.may_change)
}

#[test]
fn a_result_may_change_only_if_the_way_to_it_has_led_past_another_object() {
    let guarded = "bOpen && (Other == None || Other.Count > 2)";
    for (condition, statements, holds, may_change) in [
        (guarded, "A.Other = B;", false, false),
        (guarded, "A.bOpen = true;", true, false),
        (guarded, "A.bOpen = true; A.Other = B; B.Count = 2;", false, true),
        (guarded, "A.bOpen = true; A.Other = B; B.Count = 3;", true, true),
        (guarded, "A.bOpen = true; A.Other = B; B.Destroy();", true, false),
        // The other actor may yet be destroyed.
        ("Other != None", "A.Other = B;", true, true),
        ("Other == Owner", "A.Other = B;", false, true),
        // These need the interpreter. The last reads through `None`.
        ("Count < 0 || IsOpen()", "A.bOpen = true;", true, true),
        ("Count + 1 == 3", "A.Count = 2;", true, false),
        ("!Other.bOpen", "A.Count = 2;", true, true),
    ] {
        assert_eq!(
            evaluate(condition, statements),
            (holds, may_change),
            "{condition}: {statements}"
        );
    }
}
