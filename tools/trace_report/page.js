// The tables and controls. Names from the trace enter the page only as text nodes.

const KINDS = ['work', 'start', 'transfers', 'idle', 'tail'];
const $ = id => document.getElementById(id);
const data = JSON.parse($('data').textContent);
const finders = {};
let series, run, view;

const sum = (list, key) => list.reduce((total, entry) => total + entry[key], 0);
const percentText = (part, whole) => `${(whole > 0 ? 100 * part / whole : 0).toFixed(1)}%`;

function bytesText(bytes) {
  const power = Math.max(Math.floor(Math.log2(bytes) / 10), 0);
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${'KMGTPE'[power - 1]}iB`;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const row = (...cells) => element('tr', {}, ...cells.map(cell => element('td', {}, ...[cell].flat())));

function stack(time, whole) {
  return element('div', {className: 'stack'}, ...KINDS.map(kind => element('span', {
    className: kind, title: kind, style: `width: ${percentText(time[`${kind}_s`], whole)}`})));
}

function deviceRow(name, part) {
  return row(name, percentText(part.items, sum(series.devices, 'items')), countText(part.chunks),
             bytesText(part.bytes_up), bytesText(part.bytes_down),
             ...KINDS.map(kind => percentText(part.time[`${kind}_s`], series.total_s)),
             [part.bound, part.way && `(${part.way})`].filter(Boolean).join(' '),
             stack(part.time, series.total_s));
}

function showSeries(position) {
  series = data.series[position];
  [...$('loops').rows].forEach((tr, i) => tr.setAttribute('aria-current', i === position));
  $('name').textContent = series.name;
  $('advice').replaceChildren(...series.advice.map(text => element('li', {}, text)));
  const totals = Object.fromEntries(
      ['items', 'chunks', 'bytes_up', 'bytes_down'].map(key => [key, sum(series.devices, key)]));
  $('devices').replaceChildren(
      ...series.devices.map((device, i) => deviceRow(
          [element('i', {className: 'key', style: `background: ${colourOf(i)}`}), device.name], device)),
      deviceRow('All, weighed by speed', {...totals, time: series.time}));
  $('run').replaceChildren(...series.drawn.map(({position, time_s}) => {
    const mark = series.runs === 1 ? '' : {[series.slowest]: ', slowest', [series.median]: ', median'}[position];
    return element('option', {selected: position === series.median},
                   `Run ${position + 1} of ${series.runs}: ${timeText(time_s)}${mark ?? ''}`);
  }));
  showRun();
}

function showRun() {
  const drawn = series.drawn[$('run').selectedIndex];
  const chunks = drawn.chunks.map(([device, begin, end, bytesUp, bytesDown, ...nanoseconds]) => {
    const [predicted, measured, ...times] = nanoseconds.map(time => time / 1e9);
    return {device, begin, end, bytesUp, bytesDown, predicted, measured,
            cost: measured / (end - begin) / drawn.items_per_index,
            upload: times.slice(0, 2), kernel: times.slice(2, 4), download: times.slice(4)};
  });
  const byDevice = series.devices.map(() => []);
  for (const chunk of chunks) byDevice[chunk.device].push(chunk);
  run = {...drawn, chunks, byDevice};
  view = {from: 0, to: run.time_s};
  draw();
}

function draw() {
  look(view.from, view.to - view.from);
  finders.indices = drawIndices($('indices'), run);
  finders.costs = drawCosts($('costs'), run);
}

// Shows that part of the timeline, or the nearest that the run has.
function look(from, length) {
  const whole = Math.max(run.time_s, 1e-6);
  length = Math.min(Math.max(length, 1e-6), whole);
  from = Math.min(Math.max(from, 0), whole - length);
  view = {from, to: from + length};
  finders.timeline = drawTimeline($('timeline'), run, series.devices.map(device => device.name), view);
}

function zoom(factor, about = 0.5) {
  const length = view.to - view.from;
  look(view.from + length * about * (1 - factor), length * factor);
}

const pan = share => look(view.from + share * (view.to - view.from), view.to - view.from);

function showTip(event) {
  const chunk = finders[event.target.id](event.offsetX, event.offsetY);
  const tip = $('tip');
  tip.hidden = !chunk;
  if (!chunk) return;
  const transfer = (name, bytes, [begin, end]) => bytes > 0 && `${name} ${bytesText(bytes)} in ${timeText(end - begin)}`;
  tip.textContent = [
    series.devices[chunk.device].name,
    `Indices ${countText(chunk.begin)} to ${countText(chunk.end - 1)}`,
    `Kernel ${timeText(chunk.measured)}${chunk.predicted > 0 ? `, predicted ${timeText(chunk.predicted)}` : ''}`,
    transfer('Upload', chunk.bytesUp, chunk.upload),
    transfer('Download', chunk.bytesDown, chunk.download),
  ].filter(Boolean).join('\n');
  tip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24), 0)}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight)}px`;
}

function listen() {
  const timeline = $('timeline');
  for (const canvas of document.querySelectorAll('canvas')) {
    canvas.addEventListener('pointermove', showTip);
    canvas.addEventListener('pointerleave', () => { $('tip').hidden = true; });
  }
  timeline.addEventListener('pointermove', event => {
    if (event.buttons === 1) pan(-event.movementX / timeline.clientWidth);
  });
  timeline.addEventListener('wheel', event => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(event.deltaY > 0 ? 1.25 : 0.8, event.offsetX / timeline.clientWidth);
  });
  timeline.addEventListener('keydown', event => {
    if (event.key === 'ArrowLeft') pan(-0.2);
    if (event.key === 'ArrowRight') pan(0.2);
  });
  $('zoom-in').onclick = () => zoom(0.5);
  $('zoom-out').onclick = () => zoom(2);
  $('zoom-all').onclick = () => look(0, Infinity);
  $('run').onchange = showRun;
  addEventListener('resize', draw);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
}

function showJobs() {
  const PART = 100;
  const redraw = () => drawTasks($('tasks'), data.tasks.slice(Number($('jobs-part').value)).slice(0, PART));
  for (let first = 0; first < data.tasks.length; first += PART) {
    $('jobs-part').append(element('option', {value: first}, `Tasks from ${timeText(data.tasks[first].begin)}`));
  }
  $('jobs').hidden = false;
  $('jobs-part').onchange = redraw;
  addEventListener('resize', redraw);
  redraw();
}

document.title = $('title').textContent = `clutil report: ${data.title}`;
$('notice').textContent = [
  data.notice,
  data.count === 0 && 'The trace has no loops.',
  data.count > data.series.length && `These are the ${data.series.length} of ${data.count} loops that took the most time.`,
].filter(Boolean).join(' ');
$('notice').hidden = !$('notice').textContent;
if (data.count > 0) {
  document.querySelector('main').hidden = false;
  $('loops').append(...data.series.map((loop, i) => Object.assign(
      row(element('button', {title: loop.name}, loop.name),
          loop.client ? `${loop.policy}, for ${loop.client}` : loop.policy, countText(loop.runs),
          timeText(loop.total_s), timeText(loop.median_s), stack(loop.time, data.series[0].total_s)),
      {onclick: () => showSeries(i)})));
  showSeries(0);
  listen();
  if (data.tasks.length > 0) showJobs();
}
