//! The stable code of each kind of diagnostic.
//!
//! One table gives each code its severity, its name, and the label and advice that a diagnostic
//! shows unless it has better ones. Scripts name codes in `allow` comments, so a name never
//! changes. A test checks that each code is in the manual and in a snapshot.

use super::Severity;

macro_rules! codes {
    ($($severity:ident $variant:ident $name:literal, $label:literal, $advice:literal;)*) => {
        /// A kind of diagnostic. Its name never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Code::$variant => Severity::$severity,)* }
            }

            /// The label, where the diagnostic has no better one.
            pub fn label(self) -> &'static str {
                match self { $(Code::$variant => $label,)* }
            }

            /// The help, where the diagnostic has no better one.
            pub fn advice(self) -> &'static str {
                match self { $(Code::$variant => $advice,)* }
            }
        }
    };
}

codes! {
    // What the compiler reports.
    Error Syntax "syntax", "not expected here",
        "Look for a missing or extra `;`, `,` or bracket just before this.";
    Error BadToken "bad-token", "here",
        "Remove it, or put it in a string or a comment.";
    Error TooLarge "too-large", "here",
        "Split it into smaller parts.";
    Error BadInclude "bad-include", "included here",
        "Name the file by its path from the package's folder, as in `#include Classes/Common.uci`.";
    Error UnknownModifier "unknown-modifier", "not a modifier here",
        "Remove it, or look for a missing `;` or `,`.";
    Error ClassName "class-name", "declared here",
        "A file holds one class, and is named after it.";
    Error InheritanceCycle "inheritance-cycle", "this closes the circle",
        "Extend something else.";
    Error RecursiveStruct "recursive-struct", "this member closes the circle",
        "Hold a reference to an object here.";
    Error Duplicate "duplicate-name", "declared again here",
        "Rename or remove one of the two.";
    Error UnknownClass "unknown-class", "no such class",
        "Check the spelling, and that its package is among those compiled.";
    Error UnknownType "unknown-type", "no such type",
        "Check the spelling, and that its package is among those compiled.";
    Error MissingPackage "missing-package", "first needed here",
        "Add the package that declares them to the paths, or to `packages` in the scenario.";
    Error UnknownVariable "unknown-variable", "not declared",
        "Declare it with `var` in the class, or with `local` at the top of the function.";
    Error UnknownFunction "unknown-function", "not declared",
        "Declare it in this class or an ancestor.";
    Error UnknownMember "unknown-member", "no such member",
        "If a subclass declares it, cast first: `Subclass(Value).Member`.";
    Error UnknownState "unknown-state", "no such state",
        "Declare it in this class or an ancestor.";
    Error UnknownLabel "unknown-label", "no such label",
        "In a function, `goto` reaches only that function's labels.";
    Error TypeMismatch "type-mismatch", "has the wrong type",
        "Give a value of the wanted type.";
    Error NoOperator "no-operator", "not for these types",
        "Cast an operand, or declare the operator in the class.";
    Error BadCondition "bad-condition", "not a bool",
        "Compare it with something.";
    Error BadCast "bad-cast", "cannot be cast",
        "Cast only between related classes, or between the simple types.";
    Error BadArray "bad-array", "here",
        "Work on one element at a time.";
    Error BadNew "bad-new", "here",
        "`new` takes a class of plain objects; `Spawn` makes actors.";
    Error ArgumentCount "argument-count", "in this call",
        "Pass one argument for each parameter that is not `optional`.";
    Error NoValue "no-value", "gives no value",
        "Call it as a statement of its own, or declare a return type.";
    Error BadReturn "bad-return", "here",
        "Make the `return` match the function's declaration.";
    Error BadOverride "bad-override", "declared here",
        "Keep the inherited parameter types, return type and `static`, or choose another name.";
    Error BadDeclaration "bad-declaration", "declared here",
        "Change the declaration as the message says.";
    Error DelegateMismatch "delegate-mismatch", "does not fit",
        "Assign a function with the same parameter and return types, or `None`.";
    Error BadIterator "bad-iterator", "here",
        "Write `foreach Iterator(class'Kind', Variable) { ... }`.";
    Error Inaccessible "inaccessible", "not accessible from here",
        "Go through a public function of that class.";
    Error NotAssignable "not-assignable", "cannot be changed",
        "Only a variable, or an element or member of one, can be changed.";
    Error StaticContext "static-context", "needs an object",
        "Remove `static`, pass the object in, or read `default.Variable`.";
    Error LatentCall "latent-call", "this waits",
        "Move the call under a label in a state, or use `SetTimer`.";
    Error Misplaced "misplaced-statement", "not allowed here",
        "Move or remove it.";
    Error NoEffect "no-effect", "its value is thrown away",
        "Assign the value to something, or remove the statement.";
    Error NotConstant "not-constant", "not a literal",
        "Write the value itself.";
    Error BadReplication "bad-replication", "named here",
        "A replication block names, once each, variables and functions that its class is the \
         first to declare.";
    Error EngineMismatch "engine-mismatch", "in this class",
        "Give `--engine` a folder with the whole of the game's `Core` and `Engine`.";
    Warning BadDefault "bad-default", "this line is skipped",
        "Write `Property=Value`, with a literal value.";
    Warning StrayText "stray-text", "skipped",
        "Remove it, or make it a comment.";
    Warning SelfContainingStruct "self-containing-struct", "cannot be used",
        "Remove the member. To link values, keep them in an array and hold an index, or use \
         objects.";
    Warning LostOutArgument "lost-out-argument", "keeps its old value",
        "Pass a variable of the parameter's own type.";
    Warning EndlessDo "endless-do", "starts a second, empty loop",
        "Write `until (...)`, with the condition that ends the loop. Without it, `do` repeats for \
         ever.";

    // What the network lints report.
    Warning UnreplicatedVariable "unreplicated-variable", "a client reads it here",
        "Name it in the replication block, or set it in simulated code.";
    Warning UnlistedRpc "unlisted-rpc", "not in the replication block",
        "Name it in the replication block, under `reliable if (Role < ROLE_Authority)`.";
    Warning ReplicatedConfig "replicated-config",
        "not sent if the server's is zero, false or empty",
        "Clear it on clients, in a simulated `PostBeginPlay`, or replicate a plain copy instead.";
    Warning ReplicatedArray "replicated-array", "named here",
        "Pass an array of fixed size, or make one call for each element.";
    Warning ReadBeforeReplication "read-before-replication", "still has its default",
        "Move this to `simulated function PostNetBeginPlay()`, which runs once the first values \
         are there.";
    Warning MissingNetNotify "missing-net-notify", "never called",
        "Add `bNetNotify=True` to `defaultproperties`.";
    Warning NonSimulatedReceiver "non-simulated-receiver", "does nothing on a client",
        "Put `simulated` before the declaration.";
    Warning OverrideDropsSimulated "override-drops-simulated", "`simulated` is not inherited",
        "Put `simulated` before the declaration, and what only the server should do under `if \
         (Role == ROLE_Authority)`.";
    Warning NonSimulatedResult "non-simulated-result", "its result is used here",
        "Declare the function as `simulated`, or keep its result in a replicated variable.";
    Warning NonSimulatedState "non-simulated-state", "not simulated",
        "Put `simulated` before `state`.";
    Warning ServerOnlyTimer "server-only-timer", "runs only on the server",
        "Each machine has its own timer. Call `SetTimer` from a simulated function, such as \
         `PostNetBeginPlay`.";
    Warning LocalClock "local-clock", "mixes two machines' clocks",
        "Use `Level.ServerTime` on both sides.";
    Warning GameOnClient "game-on-client", "only the server has this",
        "Test `Level.Game != None` first. What clients need of the game goes in a replicated \
         variable, as in `Level.GRI`.";
    Warning DoubleSpawn "double-spawn", "runs on the server and on clients",
        "Spawn it under `if (Role == ROLE_Authority)`, or give its class the default \
         `RemoteRole=ROLE_None`.";
    Warning ReversedCondition "reversed-condition", "sent the wrong way",
        "A call's condition says who sends it, and not who runs it.";
    Warning MissingRepnotify "missing-repnotify", "never called",
        "Declare the variables that it waits for as `var repnotify`.";
    Warning UnpredictedState "unpredicted-state", "is not predicted beyond this call",
        "Declare it as a `predicted state`.";
    Warning MisspeltEvent "misspelt-event", "overrides nothing",
        "Correct its name, or remove it.";
    Warning RandomInReceiver "random-in-receiver", "differs from client to client",
        "Draw the number on the server and replicate it, or draw it with `SharedRand`.";

    // Lints for the traps of a game's own engine.
    Warning UnsentPackage "unsent-package", "nothing sends its package",
        "Set `bAddToServerPackages=True` in its defaults, or call `AddToPackageMap()` as it \
         starts.";
    Warning BoolArray "bool-array", "declared here",
        "Use `array<byte>`, with 0 and 1.";
    Warning LengthUpdate "length-update", "only `=` may change this",
        "Assign the new length, as in `List.Length = List.Length + 1;`.";

    // Mistakes in a scenario, and failures of its run.
    Error ScenarioSyntax "scenario-syntax", "here",
        "A scenario is a TOML file.";
    Error ScenarioKey "scenario-key", "here",
        "The manual's page on scenarios lists the keys.";
    Error ScenarioValue "scenario-value", "here",
        "The manual's page on scenarios says what each key takes.";
    Error ScenarioName "scenario-name", "here",
        "Use the name of a `[[client]]` or an `[[actor]]` of this scenario.";
    Error StepFailed "step-failed", "here",
        "Move it to a time when that machine is in the game.";
    Error MachineFailed "machine-failed", "in this scenario",
        "Run the scenario with `uscript run` to see what led here.";
    Error ExpectFailed "expect-failed", "is false",
        "Run the scenario with `uscript run` to see what led here.";

    // Mistakes in settings.
    Warning BadSetting "bad-setting", "this is skipped",
        "Write `Key=Value`, with a literal value.";
    Warning UnusedSetting "unused-setting", "nothing reads this",
        "Check the spelling, or remove it.";

    // The findings of `explore`.
    Error UnreplicatedRead "unreplicated-read", "no replication statement names it",
        "Name the variable in the replication block, under `if (Role == ROLE_Authority)`. Or set \
         it in `simulated` code, on every machine.";
    Error StaleValue "stale-value", "here",
        "Let only the server write a replicated variable, and send it whenever it changes.";
    Error ClientOnlyFault "client-only-fault", "only on a client",
        "On a client a reference is `None` until its actor has arrived, and for good if that is \
         not replicated, as `Level.Game` is not. Test for `None`, and do the work when the value \
         arrives, in `ReplicatedEvent` or `PostNetReceive`.";
    Error LostCall "lost-call", "here",
        "Check who owns the actor, the replication block, and `simulated`.";
    Error TraceMismatch "trace-mismatch", "not alike on all clients",
        "Each machine runs its own states. Let the server make each choice and replicate it, or \
         draw with `SharedRand`. Changes that come close together can arrive as one, so replicate \
         a counter rather than a toggle.";
    Error LateJoinMismatch "late-join-mismatch", "in this class",
        "A late client gets the present values, and none of the history. Replicate the state \
         itself, or when it began as a stamp of `Level.ServerTime`, and enter it with \
         `GotoStateSince`.";
    Error DuplicateActor "duplicate-actor", "runs on the server and on the client",
        "Spawn it only under `if (Role == ROLE_Authority)`. Or give its class \
         `RemoteRole=ROLE_None`, so that each machine has just its own.";
    Error DivergingValue "diverging-value", "each machine works it out here",
        "Let the server alone work the value out, and replicate it.";
    Error TextMismatch "text-mismatch", "drawn here",
        "Let the server choose the text, and replicate it or its index.";
    Error SkippedEffects "skipped-code", "not `simulated`",
        "Declare it `simulated`, and put what only the server should do under `if (Role == \
         ROLE_Authority)`.";
    Error UndoneCall "undone-call", "changes only the client's copy",
        "Make the same change on the server, and send the call only to spare the client the wait.";
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::Code;

    #[test]
    fn every_code_has_a_snapshot_and_a_line_in_the_manual() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let read = |path: &str| std::fs::read_to_string(root.join(path)).unwrap_or_default();
        let (manual, cases) = (read("docs/diagnostics.md"), read("tests/diagnostics/codes.txt"));
        for name in Code::ALL.iter().map(|code| code.name()) {
            if read("docs/explore.md").contains(&format!("| `{name}` |")) {
                let snapshot = read("tests/snapshots/explore__findings.snap");
                assert!(
                    snapshot.contains(&format!("[{name}]")),
                    "no snapshot shows the finding `{name}`"
                );
                continue;
            }
            assert!(
                manual.contains(&format!("| `{name}` |")),
                "docs/diagnostics.md has no line for `{name}`"
            );
            assert!(
                cases.contains(&format!("== {name}:")),
                "tests/diagnostics/codes.txt has no case for `{name}`"
            );
            let snapshot = read(&format!("tests/snapshots/diagnostics__{name}.snap"));
            assert!(snapshot.contains(&format!("[{name}]")), "no snapshot shows `{name}`");
        }
    }
}
