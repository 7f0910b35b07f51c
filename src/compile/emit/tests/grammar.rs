//! The forms that generated programs are made of.
//!
//! A form is script with holes, which the generator fills in:
//!
//! | hole | stands for |
//! | --- | --- |
//! | `<Int>` | any expression of that sort |
//! | `<&Int>` | one that can be assigned |
//! | `<Block>` | a few statements |
//! | `<Counter>` | the counter of a loop around it |
//! | `#` | what goes before a variable in the program's storage, such as `Box.` |
//! | `%`, `?` | in a statement, a counter and a label of its own |
//!
//! The first value of each sort has no expression in it, so nesting can end there.
//!
//! Every program ends, and stays small: only its loop changes a counter, an index is never far
//! from zero, and a string that is stored grows by a few characters at most.

/// A kind of expression: a type, or some of its values, as the small ints of `Index` are.
pub struct Sort {
    pub name: &'static str,
    pub ty: &'static str,
    pub variables: &'static [&'static str],
    /// An expression that turns a value, written `_`, into text.
    pub shown: &'static str,
    /// The forms that can be assigned, apart from the variables.
    pub places: &'static [&'static str],
    /// The forms that cannot be assigned.
    pub values: &'static [&'static str],
}

#[rustfmt::skip]
pub const SORTS: &[Sort] = &[
    Sort {
        name: "Int", ty: "int", variables: &["X", "Y", "Z"], shown: "_",
        places: &[
            "#A[<Index>]", "<&Ints>[<Index>]", "<&Ints>[<Index>]", "#Fixed[<Index>]",
            "#Fixed[<Int>]", "<&Rec>.N", "<&Rec>.Pair[<Index>]", "<&Peer>.Count",
            "<&Peer>.Slots[<Index>]",
        ],
        values: &[
            "<Literal>", "<Literal>", "<Index>", "<Counter>", "(<Int> + <Int>)", "(<Int> - <Int>)",
            "(<Int> * <Int>)", "(<Int> / <Int>)", "(<Int> & <Int>)", "(<Int> | <Int>)",
            "(<Int> ^ <Int>)", "(<Int> << <Int>)", "(<Int> >> <Int>)", "(<Int> >>> <Int>)",
            "(-<Int>)", "(~<Int>)", "(<Int> * <Int> + <Int>)", "(<Int> + <Int> * <Literal>)",
            "(<Int> * <Literal> + <Literal>)", "((<Int> + <Int>) & <Literal>)", "(<&Int>++)",
            "(--<&Int>)", "(<&Int> += <Int>)", "(<&Int> -= <Int>)", "(<&Int> *= <Float>)",
            "int(<Float>)", "int(<Byte>)", "int(<Bool>)", "int(<Text>)", "Len(<Text>)",
            "InStr(<Text>, <Text>)", "Min(<Int>, <Int>)", "Max(<Int>, <Int>)",
            "<&Ints>.Length", "<&Recs>.Length",
            "Made(<Int>).N", "Next()", "Seven()", "Twice(<Int>)", "Sum(<Int>)",
            "Sum(<Int>,, <Int>)", "Sum(<Int>, <Int>)", "<&Peer>.Counted()", "<Call>", "<Call>",
            "<Call>", "<Call>",
        ],
    },
    Sort {
        name: "Index", ty: "int", variables: &["J", "K"], shown: "_",
        places: &[],
        values: &[
            "0", "1", "0", "1", "2", "3", "(-1)", "<Counter>", "(<Int> & 3)", "(<&Index>++)",
            "(--<&Index>)", "Nudge(<&Index>)",
        ],
    },
    Sort {
        name: "Float", ty: "float", variables: &["F", "G"], shown: "FloatText(_)",
        places: &["<&Rec>.F", "<&Vector>.Y"],
        values: &[
            "0.1", "0.0", "2.5", "(-3.75)", "(<Float> + <Float>)", "(<Float> - <Float>)",
            "(<Float> * <Float>)", "(<Float> / <Float>)", "(<Float> * <Float> + <Float>)",
            "(<Float> * <Int>)", "float(<Int>)", "(<&Float> += <Float>)", "(<&Float> *= <Float>)",
            "(<Vector> dot <Vector>)", "Halve(<&Float>)", "Halve(<&Float>, <Float>)",
            "Abs(<Float>)", "FMin(<Float>, <Float>)", "FMax(<Float>, <Float>)", "VSize(<Vector>)",
        ],
    },
    Sort {
        name: "Byte", ty: "byte", variables: &["B"], shown: "_",
        places: &["<&Rec>.B", "#Bytes[<Index>]"],
        values: &[
            "byte(250)", "byte(<Int>)", "byte(<Float>)", "(<&Byte>++)", "(--<&Byte>)",
            "(<&Byte> += <Byte>)", "(<&Byte> -= 3)", "(<&Byte> *= <Byte>)", "(<&Byte> /= <Byte>)",
            "Wrap(<&Byte>)",
        ],
    },
    Sort {
        name: "Bool", ty: "bool", variables: &["Flag"], shown: "_",
        places: &["<&Rec>.Flag"],
        values: &[
            "true", "false", "(<Int> <Order> <Int>)", "(<&Int> <Order> <Literal>)",
            "(<&Int> <Order> <&Int>)", "(<Byte> <Order> <Int>)", "(<Float> <Order> <Float>)",
            "(<Text> <Order> <Text>)", "(<Rec> == <Rec>)", "(<Nest> != <Nest>)",
            "(<Vector> == <Vector>)", "(<Peer> == None)", "(<Peer> != <Peer>)", "(!<Bool>)",
            "(<Bool> && <Bool>)", "(<Bool> || <Bool>)", "(<Bool> ^^ <Bool>)", "(<Bool> == <Bool>)",
            "bool(<Int>)", "Flip(<&Bool>)", "Divide(<Text>, \"b\", <&Text>, <&Text>)",
            "(Rotator(<Vector>) != Rotator(<Vector>))", "(<&Peer>.Count <Order> <Literal>)",
            "(<&Peer>.Link != None)",
        ],
    },
    Sort {
        name: "Text", ty: "string", variables: &["S", "T"], shown: "_",
        places: &["<&Rec>.T", "<&Texts>[<Index>]"],
        values: &[
            "\"abcb\"", "\"\"", "\"12é\"", "Right(<Text> $ <Text>, 9)", "Left(<Text> @ <Int>, 9)",
            "string(<Int>)", "string(<Float>)", "string(<Bool>)", "Mid(<Text>, <Index>, <Index>)",
            "Mid(<Text>, <Index>)", "Caps(<Text>)", "(<&Text> $= Left(<Text>, 2))",
            "(<&Text> -= \"b\")", "Mark(<&Text>)",
        ],
    },
    Sort {
        name: "Vector", ty: "Vector", variables: &["V", "W"], shown: "VectorText(_)",
        places: &["<&Nest>.V"],
        values: &[
            "vect(1, -2, 0.5)", "vect(0, 0, 0)", "(<Vector> + <Vector>)", "(<Vector> - <Vector>)",
            "(<Vector> * <Float>)", "(<Float> * <Vector>)", "(<Vector> / <Float>)",
            "(<Vector> * <Float> + <Vector>)", "(<Vector> cross <Vector>)",
            "(<&Vector> += <Vector>)", "(<&Vector> *= <Float>)", "Turn(<&Vector>)",
            "Normal(<Vector>)",
        ],
    },
    Sort {
        name: "Ints", ty: "array<int>", variables: &["A", "C"], shown: "IntsText(_)",
        places: &["<&Rec>.List", "<&Peer>.Items"],
        values: &["#A", "Longer(<Ints>)", "Echo(<&Ints>)"],
    },
    Sort {
        name: "Texts", ty: "array<string>", variables: &["Words"], shown: "TextsText(_)",
        places: &[],
        values: &["#Words"],
    },
    Sort {
        name: "Rec", ty: "Rec", variables: &["R", "Q"], shown: "RecText(_)",
        places: &[
            "<&Recs>[<Index>]", "<&Recs>[<Index>]", "#Couple[<Index>]", "<&Nest>.Inner",
            "<&Peer>.Part",
        ],
        values: &["Made(3)", "Made(<Int>)", "Changed(<&Rec>)"],
    },
    Sort {
        name: "Recs", ty: "array<Rec>", variables: &["Table"], shown: "RecsText(_)",
        places: &["<&Nest>.Recs"],
        values: &["#Table"],
    },
    Sort {
        name: "Nest", ty: "Nest", variables: &["N"], shown: "NestText(_)",
        places: &[],
        values: &["#N"],
    },
    Sort {
        name: "Peer", ty: "Peer", variables: &["P"], shown: "(_ == First) @ (_ == None)",
        places: &["<&Peer>.Link"],
        values: &["First", "Second", "Cycle(<&Peer>)"],
    },
];

/// The declarations of the variables that are of no sort.
pub const OTHER_VARIABLES: &[&str] =
    &["int Fixed[3]", "Rec Couple[2]", "array<byte> Bytes", "int C0", "int C1"];

/// An expression that turns those variables into text.
pub const OTHERS_SHOWN: &str = "#Fixed[0] @ #Fixed[1] @ #Fixed[2] @ RecText(#Couple[0]) @ \
    RecText(#Couple[1]) @ #Bytes.Length @ #Bytes[1] @ #C0";

/// Ints on either side of the limits of immediates, shifts and bytes.
pub const LITERALS: &[&str] = &[
    "0",
    "1",
    "2",
    "3",
    "5",
    "(-1)",
    "31",
    "33",
    "255",
    "256",
    "40000",
    "(-40000)",
    "2147483647",
    "0x80000000",
];

pub const ORDERS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];

/// Calls that give an int. Most have `out` arguments, which often overlap.
#[rustfmt::skip]
pub const CALLS: &[&str] = &[
    "Next()", "Exchange(<&Int>, <&Int>)", "Take(<&Int>, <&Ints>)", "Give(<&Ints>, <&Int>)",
    "Both(<&Ints>, <&Ints>)", "Keep(<Ints>, <&Ints>)", "Empty(<&Ints>)", "Pick(<&Rec>, <&Recs>)",
    "Poke(<&Rec>, <&Int>)", "Deep(<&Int>, <&Nest>)", "Row(#Fixed, <&Int>)",
    "Split(<Text>, \"b\", <&Texts>)", "<&Peer>.Add(<Int>)", "<&Peer>.Fetch(<&Int>)",
    "<&Peer>.Take(<&Int>, <&Ints>)", "<Helper>", "<Helper>",
];

#[rustfmt::skip]
pub const SIMPLE_STATEMENTS: &[&str] = &[
    "<&Int> = <Int>;", "<&Int> = <Int>;", "<&Int> = <Literal>;", "<&Int> += <Int>;", "<&Int>++;",
    "<&Index> = <Index>;", "<&Float> = <Float>;", "<&Float> += <Float>;", "<&Byte> = <Byte>;",
    "<&Byte> += <Byte>;", "<&Bool> = <Bool>;", "<&Text> = <Text>;", "<&Text> @= Left(<Text>, 2);",
    "<&Vector> = <Vector>;", "<&Ints> = <Ints>;", "<&Rec> = <Rec>;", "<&Recs> = <Recs>;",
    "<&Nest> = <Nest>;", "<&Peer> = <Peer>;", "<&Peer> = None;", "<&Ints>.Length = <Index>;",
    "<&Recs>.Length = <Index>;", "<&Ints>.Insert(<Index>, <Index>);", "<&Ints>.Remove(<Index>, 1);",
    "<&Recs>.Insert(<Index>, 1);", "<&Recs>.Remove(<Index>, <Index>);", "<Call>;", "<Call>;",
    "<Call>;", "<Call>;", "GetAxes(rot(100, 9000, 0), <&Vector>, <&Vector>, <&Vector>);",
    "Log(<Int> @ <Text> @ <Bool>);", "<Exit>",
];

pub const CHOICES: &[&str] = &[
    "if (<Bool>) {<Block>}",
    "if (<Bool>) {<Block>} else if (<Bool>) {<Block>} else {<Block>}",
    "switch (<Index>) { case 0:<Block>case 1:<Block>break; case <Int>:<Block>break; \
     default:<Block>}",
    "switch (<Index>) { case 2:<Block>case -1:<Block>break; case 0: case 2:<Block>break; \
     default:<Block>case 3:<Block>}",
    "switch (<Text>) { case \"ABCB\":<Block>break; case <Text>:<Block>}",
    "if (<Bool>) goto ?;<Block>?: Next();",
];

/// `<Body>` is a block in which `break` and `continue` may stand.
pub const LOOPS: &[&str] = &[
    "for (% = 0; % < 3; %++) {<Body>}",
    "for (% = 3; % >= 0; % -= 2) {<Body>}",
    "for (% = 1; % != 3; ++%) {<Body>}",
    "for (% = 0; % <= <&Index>; %++) { if (% > 3) break;<Body>}",
    "for (% = 0; % < <&Ints>.Length; %++) { if (% > 3) break;<Body>}",
    "for (% = 0; % < (<Int> & 3); %++) {<Body>}",
    "for (% = <Index>; % < 5; %++) <&Ints>[%] = <Literal>;",
    "for (% = 0; % < #A.Length; %++) #A[%] = <&Int>;",
    "#K = (#K & 1) + 1; for (% = 0; % <= #J; % += #K) #C[%] = #X;",
    "% = 0; while (%++ < 3 && <Bool>) {<Body>}",
    "% = 0; while (true) { if (++% > 2) break;<Body>}",
    "% = 0; do { %++;<Body>} until (% > 2 || <Bool>);",
    "% = 0; ?: Next();<Block>if (++% < 3) goto ?;",
    "% = 1; if (<Bool>) goto ?; for (% = 0; % < 3; %++) {<Body>?: Next();<Body>}",
    "foreach AllActors(class'Peer', #P) {<Body>}",
];
