class NestedValuesAreCopied extends Actor;

struct Row { var array<int> Cells; var string Tags[2]; };
struct Table { var array<Row> Rows; var Row Fixed[2]; };
struct Titled extends Row { var string Title; };

var Table Kept;

function Table Get() { return Kept; }
function Spoil(Table Copy) { Copy.Rows[0].Cells[0] = -1; Copy.Fixed[1].Cells[0] = -1; }
function Append(out array<int> List, int N) { List[List.Length] = N; }
function Row Same(out Row R) { return R; }

function PostBeginPlay()
{
    local Table T;
    local Titled Wide;
    local Row R;
    local int One;

    One = 1;
    T.Rows.Length = 2;
    T.Rows[0].Cells[1] = 5;
    T.Rows[One].Tags[One] = "tag";
    T.Fixed[One].Cells[0] = 6;
    Kept = T;
    Log(Kept == T);                           // expect: True
    Spoil(Kept);
    Spoil(Get());
    Append(T.Rows[0].Cells, 7);
    T.Fixed[One].Cells.Remove(0, 1);
    Log(Kept == T @ Kept.Rows[0].Cells.Length @ Kept.Rows[0].Cells[0] @ Get().Fixed[One].Cells[0]);  // expect: False 2 0 6
    T.Rows[3] = T.Rows[0];
    T.Rows[3].Cells[2]++;
    Log(T.Rows[0].Cells[2] @ T.Rows[3].Cells[2] @ Get().Rows[One].Tags[One]);  // expect: 7 8 tag
    T.Rows[9].Cells[0] = 1;                   // expect warn: Accessed array 'Rows' out of bounds (9/4)
    T.Rows[9].Cells.Length = 1;               // expect warn: Accessed array 'Rows' out of bounds (9/4)
    Wide.Cells[0] = 1;
    R = Wide;
    R.Cells[0] = 2;
    T.Rows[0] = Same(R);
    R.Cells[0] = 3;
    Log(Wide.Cells[0] @ T.Rows[0].Cells[0]);  // expect: 1 2
}
