// The classes of kit/scene.py, scenes.py and shapes.py as a page gets them. Only the type checker reads this file.

type Child = Node | string | number | false | null | undefined | readonly Child[];
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: never) => unknown)>;
type Query = Record<string, string | number | null | undefined>;

type Group = {
  label: string;
  cards: (string | null)[];
  art: string;
  form: "row" | "stack" | "trick";
  marked: number | null;
  seats: number[];
};
type Tile = { halves: [number, number, number][]; marked: boolean };
type Marker = { letter: string; x: number; y: number; blocked: boolean };
type Board = { size: [number, number] | null; tiles: Tile[]; markers: Marker[] };
type Scene = {
  table: { seats: { groups: Group[]; notes: string[] }[]; centre: Group[]; notes: string[]; board: Board | null };
  players: { name: string; score: number; status: "to move" | "winner" | "forfeited" | "" }[];
  nearest: number;
  last_move: string;
  result: string;
  number: number;
  mover: number | null;
  scoring: { who: string; points: number; awards: { points: number; rule: string }[] }[];
  reason: string;
  ends_hand: boolean;
  scoring_title: string;
};

type Placed = { x: number; y: number; fill: string | null };
type Box = Placed & {
  kind: "Box";
  width: number;
  height: number;
  radius: number;
  outline: string | null;
  thickness: number;
};
type Polygon = { kind: "Polygon"; points: number[][]; fill: string };
type Label = Placed & {
  kind: "Label";
  text: string;
  size: number;
  room: number;
  align: string;
  bold: boolean;
  upside_down: boolean;
};
type Shape = Box | Polygon | Label;

type Pack = {
  parts: (string | number | boolean | null | [kind: string | null, ...members: number[]])[];
  fields: Record<string, string[]>;
  sprites: [art: string, card: string | null, width: number, height: number, shapes: number][];
};

/** `eyes` are those that it opens with. The keys of `scenes` are "all" and each seat's number. */
type PlayerGame = { title: string; eyes: string; scenes: Record<string, () => Scene[] | Promise<Scene[]>> };
type PlayerParts = {
  /** Follows every step. */
  onShow?: (scene: Scene, eyes: string) => void;
  /** Marks a move in the list. */
  badgeOf?: (scene: Scene) => Child;
  extraMenu?: Child;
  /** It goes above the list of moves. */
  panel?: Child;
  /** Ends the player's life. */
  signal?: AbortSignal;
};
