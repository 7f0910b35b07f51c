class Strings extends Actor;

function PostBeginPlay()
{
    local string L, R;
    local array<string> Parts;

    Log(Len("añb") @ InStr("añb", "b") @ InStr("ab", "B") @ InStr("", "") @ Len(1.5));  // expect: 3 2 -1 0 4
    Log(Left("abc", -1) $ "|" $ Left("abc", 9) $ "|" $ Right("añb", 2) $ "|" $ Right("abc", -1));  // expect: |abc|ñb|
    Log(Mid("abc", -1, 2) $ "|" $ Mid("abc", 1) $ "|" $ Mid("abc", 1, 0) $ "|" $ Mid("abc", 1, MaxInt));  // expect: a|bc||bc
    Log(Caps("añ") @ Locs("AÑ") @ Chr(65601) @ Len(Chr(0) $ Chr(0xD800)) @ Asc("ñ") @ Asc(""));  // expect: Añ aÑ A 0 241 0
    Log(Divide("a::b::c", "::", L, R) @ L @ R @ Divide("x", ",", L, R) @ L);  // expect: True a b::c False a
    Log(Split(",a,", ",", Parts) @ Parts[1] @ Split("ab", "", Parts) @ Split("", ",", Parts) @ Parts.Length);  // expect: 3 a 1 0 0
    Log(StrCmp("a", "B") @ StrCmp("a", "B",, true) @ StrCmp("abX", "ABy", 2) @ StrCmp("_", "A"));  // expect: -1 1 0 -1
    Log(Repl("aAa", "a", "aa") @ Repl("aAa", "a", "", true) @ Repl("a", "", "x"));  // expect: aaaaaa A a
    L = "aAb";
    ReplaceText(L, "a", "xy");
    EatStr(R, L, 2);
    Log(L @ R @ GetItemName("A.B.C") @ GetItemName("D") @ Eval(false, 1, 2));  // expect: Ab b::cxy C D 2
    L = "base";
    R = L $ "1";
    L $= "2";
    Log(L @ R);  // expect: base2 base1
}
