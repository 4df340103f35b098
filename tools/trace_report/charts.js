// The three charts of a run. Each function draws one, and returns what lies under a point.

// After Okabe and Ito's palette for colour-blind readers.
const COLOURS = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#b8ad1f', '#8c8c8c'];
const colourOf = device => COLOURS[device % COLOURS.length];

const LEFT = 64;  // room for the cost axis, and the same in the chart above it
const AXIS = 22;
const DEVICE_HEIGHT = 60;
const TRACKS = [
  {stage: 'upload', top: 20, height: 6, opacity: 0.55},
  {stage: 'kernel', top: 27, height: 20, opacity: 1},
  {stage: 'download', top: 48, height: 6, opacity: 0.55},
];

const countText = count => Math.round(count).toLocaleString('en-US');

function timeText(seconds, digits = 3) {
  if (seconds === 0) return '0';
  const [scale, unit] = [[1, 's'], [1e-3, 'ms'], [1e-6, 'µs'], [1e-9, 'ns']]
      .find(([scale]) => seconds >= scale * (1 - 1e-9)) ?? [1e-12, 'ps'];
  return `${Number((seconds / scale).toPrecision(digits))} ${unit}`;
}

// Clears a canvas, whose x then runs over `from` to `to`.
function chart(canvas, height, left, from, to) {
  const width = canvas.clientWidth;
  canvas.style.height = `${height}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '12px system-ui, sans-serif';
  const style = getComputedStyle(canvas);
  const x = value => left + (value - from) / (to - from) * (width - left);
  const fill = (colour, opacity = 1) => {
    pen.fillStyle = style.getPropertyValue(`--${colour}`) || colour;
    pen.globalAlpha = opacity;
  };
  const label = (text, atX, atY, colour = 'faint') => {
    fill(colour);
    pen.fillText(text, atX, atY);
  };
  const axis = (text, leastStep = 0) => {
    const rough = Math.max((to - from) * 110 / (width - left), leastStep);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
    for (let tick = Math.ceil(from / step), n = 0; tick * step < to && n < 100; ++tick, ++n) {
      fill('line');
      pen.fillRect(x(tick * step), 0, 1, height - AXIS + 5);
      const name = text(tick * step);
      if (x(tick * step) + pen.measureText(name).width < width) label(name, x(tick * step), height - 4);
    }
  };
  // Wide bars leave a seam; narrow ones keep a pixel.
  const bar = (begin, end, top, barHeight) => {
    if (end < from || begin > to) return;
    const a = Math.max(x(begin), left), b = Math.min(x(end), width + 1);
    pen.fillRect(a, top, Math.max(b - a - (b - a > 3 ? 1 : 0), 1), barHeight);
  };
  const under = (atX, begin, end) => atX >= x(begin) - 1 && atX <= x(end) + 1;
  return {pen, width, x, fill, label, axis, bar, under};
}

function drawTimeline(canvas, run, names, view) {
  const c = chart(canvas, names.length * DEVICE_HEIGHT + AXIS, 0, view.from, view.to);
  c.axis(time => timeText(time, 9));
  run.byDevice.forEach((chunks, device) => {
    c.label(names[device], 4, device * DEVICE_HEIGHT + 14, 'ink');
    for (const {stage, top, height, opacity} of TRACKS) {
      c.fill(colourOf(device), opacity);
      for (const {[stage]: [begin, end]} of chunks) {
        if (end > 0) c.bar(begin, end, device * DEVICE_HEIGHT + top, height);
      }
    }
  });
  return (x, y) => {
    const {stage} = TRACKS.findLast(track => track.top <= y % DEVICE_HEIGHT) ?? TRACKS[1];
    return run.byDevice[Math.floor(y / DEVICE_HEIGHT)]
        ?.find(chunk => chunk[stage][1] > 0 && c.under(x, ...chunk[stage]));
  };
}

function drawIndices(canvas, run) {
  const c = chart(canvas, 26 + AXIS, LEFT, run.begin, run.end);
  c.axis(countText, 1);
  // Where chunks are narrower than a pixel, each column shows the devices' shares of it.
  const columns = Math.max(Math.floor(c.width - LEFT), 1);
  const filled = new Float64Array(columns);
  run.byDevice.forEach((chunks, device) => {
    const shares = new Float64Array(columns);
    for (const chunk of chunks) {
      const a = Math.max(c.x(chunk.begin) - LEFT, 0), b = Math.min(c.x(chunk.end) - LEFT, columns);
      for (let i = Math.floor(a); i < b; ++i) shares[i] += Math.min(b, i + 1) - Math.max(a, i);
    }
    c.fill(colourOf(device));
    shares.forEach((share, i) => {
      const part = Math.min(share, 1 - filled[i]);
      c.pen.fillRect(LEFT + i, 26 * filled[i], 1, 26 * part);
      filled[i] += part;
    });
  });
  return x => run.chunks.find(chunk => c.under(x, chunk.begin, chunk.end));
}

function drawCosts(canvas, run) {
  const HEIGHT = 220, MARGIN = 10;
  const c = chart(canvas, HEIGHT + AXIS, LEFT, run.begin, run.end);
  const curves = run.models.map(({item_s, shape}) => (shape.length ? shape : [1]).map(cell => cell * item_s));
  const costs = [...curves.flat(), ...run.chunks.map(chunk => chunk.cost)].filter(cost => cost > 0);
  c.axis(countText, 1);
  if (costs.length === 0) return () => undefined;

  const least = Math.floor(Math.log10(costs.reduce((a, b) => Math.min(a, b))));
  const most = Math.floor(Math.log10(costs.reduce((a, b) => Math.max(a, b)))) + 1;
  const y = cost => MARGIN + (HEIGHT - 2 * MARGIN) * (most - Math.log10(cost)) / (most - least);
  for (let power = least; power <= most; ++power) {
    for (const factor of most - least < 3 && power < most ? [1, 2, 5] : [1]) {
      c.fill('line');
      c.pen.fillRect(LEFT, y(factor * 10 ** power), c.width, 1);
      c.label(timeText(factor * 10 ** power), 0, y(factor * 10 ** power) + 4);
    }
  }
  run.byDevice.forEach((chunks, device) => {
    c.fill(colourOf(device), 0.6);
    for (const {begin, end, cost} of chunks) if (cost > 0) c.bar(begin, end, y(cost) - 2.5, 5);
    const cells = curves[device], edge = i => LEFT + (c.width - LEFT) * i / cells.length;
    c.pen.beginPath();
    cells.forEach((cost, i) => {
      if (cost === 0) return;
      c.pen[cells[i - 1] ? 'lineTo' : 'moveTo'](edge(i), y(cost));
      c.pen.lineTo(edge(i + 1), y(cost));
    });
    c.pen.globalAlpha = 1;
    c.pen.strokeStyle = colourOf(device);
    c.pen.stroke();
  });
  return (atX, atY) => run.chunks.find(
      chunk => c.under(atX, chunk.begin, chunk.end) && Math.abs(y(chunk.cost) - atY) < 6);
}

// Each client has as many rows as it had tasks running at once.
function drawTasks(canvas, tasks) {
  const ROW = 16, TITLE = 20;
  const places = new Map(), titles = [], names = [...new Set(tasks.map(task => task.name))];
  let height = 0;
  for (const client of new Set(tasks.map(task => task.client))) {
    const ends = [];
    titles.push([client, height + 14]);
    for (const task of tasks.filter(task => task.client === client)) {
      const free = ends.findIndex(end => end <= task.begin), row = free < 0 ? ends.length : free;
      ends[row] = task.end;
      places.set(task.id, {...task, top: height + TITLE + row * ROW});
    }
    height += TITLE + ends.length * ROW;
  }
  const last = tasks.reduce((end, task) => Math.max(end, task.end), tasks[0].begin + 1e-6);
  const c = chart(canvas, height + AXIS, 0, tasks[0].begin, last);
  c.axis(time => timeText(time, 9));
  for (const [client, y] of titles) c.label(client, 4, y, 'ink');
  for (const {name, begin, end, top} of places.values()) {
    c.fill(colourOf(names.indexOf(name)), 0.5);
    c.bar(begin, end, top, ROW - 2);
    if (c.pen.measureText(name).width + 6 < c.x(end) - c.x(begin)) c.label(name, c.x(begin) + 3, top + 11, 'ink');
  }
  c.fill('ink');
  c.pen.strokeStyle = c.pen.fillStyle;
  c.pen.beginPath();
  for (const task of places.values()) {
    for (const earlier of task.after.map(id => places.get(id)).filter(Boolean)) {
      c.pen.moveTo(c.x(earlier.end) - 2, earlier.top + ROW / 2 - 1);
      c.pen.lineTo(c.x(task.begin) + 2, task.top + ROW / 2 - 1);
    }
  }
  c.pen.stroke();
}
