// Paints the shapes of shapes.py as SVG, and steps through the frames that pages.py stored.
"use strict";

const byId = (id) => document.getElementById(id);
const MILLISECONDS_PER_MOVE = 700;
const CAPITAL_HEIGHT = 0.7;

function svg(tag, attributes, ...children) {
  const element = document.createElementNS(byId("table").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children); // A string becomes text, never markup.
  return element;
}

function makePainter(data) {
  const ruler = document.createElement("canvas").getContext("2d");
  const family = getComputedStyle(byId("table")).fontFamily;
  const sprites = new Map(data.sprites.map(([art, name, height], id) => [`${art}/${name}`, { id, height }]));
  const painters = {
    Box(x, y, width, height, fill, radius, outline, thickness) {
      const inset = thickness / 2;
      return svg("rect", {
        x: x + inset,
        y: y + inset,
        width: width - thickness,
        height: height - thickness,
        rx: Math.max(radius - inset, 0),
        fill: fill ?? "none",
        stroke: outline ?? "none",
        "stroke-width": thickness,
      });
    },
    Polygon: (points, fill) => svg("polygon", { points: points.join(" "), fill }),
    Label(text, x, y, size, fill, room, align, bold, upsideDown) {
      const weight = bold ? "bold" : "normal";
      ruler.font = `${weight} ${size}px ${family}`;
      const squeeze = Math.min(1, room / ruler.measureText(text).width);
      const transform = `translate(${x} ${y}) rotate(${upsideDown ? 180 : 0}) scale(${squeeze} 1)`;
      const font = { "font-size": size, "font-weight": weight, "text-anchor": align };
      return svg("text", { y: (CAPITAL_HEIGHT * size) / 2, transform, fill, ...font }, text);
    },
    Stamp(art, name, x, y, width, height) {
      const sprite = sprites.get(`${art}/${name}`);
      const transform = `translate(${x} ${y}) scale(${height / sprite.height})`;
      return svg("use", { href: `#sprite-${sprite.id}`, transform, "data-card": name ?? "" });
    },
  };
  return (number) => {
    const [kind, ...fields] = data.shapes[number];
    return painters[kind](...fields);
  };
}

function startPlayer(data) {
  const paint = makePainter(data);
  const [games, viewers, slider, list] = ["game", "viewer", "slider", "moves"].map(byId);
  let game, viewer, timer;

  function show(wanted) {
    const index = Math.max(0, Math.min(wanted, viewer.frames.length - 1));
    slider.value = index;
    byId("position").textContent = `${game.first + index} / ${game.first + viewer.frames.length - 1}`;
    byId("frame").replaceChildren(...viewer.frames[index].flatMap((block) => data.blocks[block].map(paint)));
    const item = list.children[index];
    byId("table").setAttribute("aria-label", item.textContent);
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    item.setAttribute("aria-current", "step");
    list.scrollTop = item.offsetTop - list.clientHeight / 2;
  }

  function chooseViewer() {
    viewer = game.viewers[viewers.selectedIndex];
    list.start = game.first;
    list.replaceChildren();
    viewer.moves.forEach((sentence, index) => {
      const item = list.appendChild(document.createElement("li"));
      item.textContent = data.sentences[sentence];
      item.onclick = () => show(index);
    });
    slider.max = viewer.frames.length - 1;
    show(slider.valueAsNumber);
  }

  function chooseGame() {
    game = data.games[games.selectedIndex];
    viewers.replaceChildren(...game.viewers.map((each) => new Option(each.name)));
    viewers.selectedIndex = game.viewer;
    slider.value = 0;
    chooseViewer();
  }

  const step = (moves) => show(slider.valueAsNumber + moves);
  const atEnd = () => slider.value === slider.max;

  function togglePlay() {
    if (!timer && atEnd()) show(0);
    timer = timer ? clearInterval(timer) : setInterval(() => (atEnd() ? togglePlay() : step(1)), MILLISECONDS_PER_MOVE);
    byId("play").textContent = timer ? "Pause" : "Play";
  }

  byId("table").setAttribute("viewBox", `0 0 ${data.size.join(" ")}`);
  byId("sprites").append(...data.sprites.map((sprite, id) => svg("g", { id: `sprite-${id}` }, ...sprite[3].map(paint))));
  byId("backdrop").append(...data.backdrop.map(paint));
  games.append(...data.games.map((each) => new Option(each.title)));
  byId("game-choice").hidden = data.games.length < 2;
  games.onchange = chooseGame;
  viewers.onchange = chooseViewer;
  slider.oninput = () => step(0);
  byId("back").onclick = () => step(-1);
  byId("forward").onclick = () => step(1);
  byId("play").onclick = togglePlay;
  document.addEventListener("keydown", (event) => {
    // Home and End are left to scroll the page, unless the slider has the focus and takes them itself.
    const moves = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!moves || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    step(event.shiftKey ? 10 * moves : moves);
  });
  chooseGame();
}

if (byId("replays")) startPlayer(JSON.parse(byId("replays").textContent));
