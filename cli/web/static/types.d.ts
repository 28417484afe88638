// What the server's routes answer. Only the type checker reads this file.

type Agent = { id: string; name: string; about: string };
type Offer = {
  games: {
    id: string;
    title: string;
    about: string;
    kind: "main" | "variant" | "small";
    players: number[];
    cover: number;
  }[];
  pack: Pack;
};
type GameOption = { name: string; label: string; meaning: string; default: string; choices: string[] };
type Setup = {
  id: string;
  title: string;
  teams: number | null;
  players: number[];
  options: GameOption[];
  agents: Agent[];
  rules: string[];
};
type KeptGame = { id: string; title: string; others: string[]; changed: number; moves: number; result: string | null };
type KeptGames = { games: KeptGame[]; pages: number };

type Spot = { seat: number | null; group: string; card: string | null };
type Click = Spot | Marker;
type Move = { action: string; label: string; clicks: Click[] };
type Controls = { moves: Move[]; refusals: { spot: Spot; reason: string }[] };
type Scenes = { scenes: number[]; pack: Pack };
type GameState = Scenes & {
  game: string;
  title: string;
  options: Record<string, string>;
  options_in_words: string;
  seat: number;
  agents: (string | null)[];
  number: number;
  waiting_for: "you" | "bots" | null;
  result: string | null;
  controls?: Controls;
};

type Reviewed = {
  key: string;
  title: string;
  game: string;
  players: number;
  reward: string;
  options_in_words: string;
  moves: string[];
  agents: (string | null)[];
  has_notes: boolean;
};
type Valued = {
  action: string;
  label: string;
  who: string;
  value: number;
  error: number;
  loss: number;
  loss_error: number;
  is_costly: boolean;
};
type Costly = Valued & { number: number; seat: number };
type Decision = {
  seat: number;
  moves: Valued[];
  beliefs: { seat?: number; label?: string; cards: [string, number][] }[];
};
type Opinion = { probabilities?: Record<string, number>; move?: string; message?: string };

type Entry = {
  id: string;
  kind: "tournament" | "training" | "sweep" | "records";
  name: string;
  game?: string;
  changed?: number;
  state?: string;
  done?: number;
  progress?: string;
};
type Folder = { is_served: boolean; only: string | null; entries: Entry[] };
type Records = Entry & {
  kind: "records";
  games: { key: string; game: string; seats: string[]; moves: number }[];
  is_cut: boolean;
};

type Listing = { title: string; caption: string | null; names: string[]; figures: string[]; rows: string[][] };
type BotError = {
  agent: string;
  cause: string;
  count: number;
  deal: number;
  error: string;
  seats: string[];
  move: number | null;
};
type Standings = {
  id: string;
  about: string;
  deals: number;
  verdict: string;
  warning: string | null;
  errors: BotError[];
  distinct_errors: number;
  sections: Listing[];
};
type Tournament = Entry & { kind: "tournament"; entrants: string[]; game_ids: string[]; games: Standings[] };
type Seating = {
  key: string;
  deal: number;
  label: string;
  seats: string[];
  moves: number;
  ending: string;
  verdict: string;
  margin: number | null;
  fits: number | null;
};
type Seatings = { deals: Seating[][]; games: number; pages: number; indexed: number; is_whole: boolean };

type Point = [steps: number, value: number, low: number | null, high: number | null];
type Curve = { measure: string; name: string; points: Point[] };
type Training = Entry & {
  kind: "training" | "sweep";
  game: string;
  options: Record<string, string>;
  options_in_words: string;
  settings: [string, string][];
  intervals: string;
  curves: Curve[];
  policies: Agent[];
};
