// A grid of text boxes. It reports each keystroke, and shows what was typed until the server has read it.
// As in a spreadsheet, typing replaces a cell, and a double click or F2 edits it. The box itself holds the state
// of its entry, `data-before` and `data-editing`, so that this passes to a redrawn page with the cursor.
const STEPS = { ArrowDown: [1, 0], ArrowUp: [-1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const isUnderWay = (box) => "before" in box.dataset || "editing" in box.dataset;

export default {
  props: ["columns", "rows", "numberHeading", "failLabel"],
  emits: ["entry", "leave", "escape", "remove", "fail"],
  data: () => ({ drafts: {}, typingIn: null }),
  template: `
    <div class="run-grid">
      <table>
        <thead>
          <tr>
            <th>{{ numberHeading }}</th>
            <th v-for="column in columns" :class="column.role">{{ column.name }}</th>
            <th></th>
          </tr>
        </thead>
        <tbody>
          <tr v-for="(row, down) in rows" :key="row.run">
            <th>{{ row.number }}</th>
            <td v-for="(column, across) in columns" :class="[column.role, row.marks[across]]">
              <input
                :value="drafts[[row.run, across]] ?? row.cells[across]"
                :aria-label="column.name + ', ' + row.label"
                placeholder=" "
                size="1"
                autocomplete="off"
                @mousedown="choose"
                @dblclick="edit($event.target)"
                @input="type(row, across, $event.target)"
                @paste="paste(row.run, across, $event)"
                @keydown="press(down, across, $event)"
                @blur="blur"
              />
              <span aria-hidden="true">{{ row.cells[across] }}</span>
            </td>
            <td class="remove">
              <button v-if="row.fail" class="fail" tabindex="-1" :aria-label="row.fail" :title="row.fail" @click="$emit('fail', row.run)">{{ failLabel }}</button>
              <button tabindex="-1" :aria-label="row.remove" :title="row.remove" @click="remove(row.run, $event)">✕</button>
            </td>
          </tr>
        </tbody>
      </table>
    </div>`,
  mounted() {
    // A page is built out of sight, where nothing can scroll.
    const watcher = new ResizeObserver(() => {
      if (!this.$el.clientHeight) return;
      watcher.disconnect();
      if (this.$el.contains(document.activeElement)) return;
      this.reveal(this.$el.querySelector(".refused input, .queried input, td.target input:placeholder-shown"));
    });
    watcher.observe(this.$el);
  },
  watch: {
    rows(now, before) {
      this.drafts = this.typingIn ? { [this.typingIn]: this.drafts[this.typingIn] } : {};
      if (now.at(-1)?.run < Math.min(0, before.at(-1)?.run ?? 0)) this.$nextTick(this.reveal);
      this.$nextTick(this.reselect);
    },
  },
  methods: {
    reveal(input) {
      this.$el.scrollTop = input ? input.parentElement.offsetTop - 120 : this.$el.scrollHeight;
    },
    reselect() {
      const box = document.activeElement;
      if (box.matches("input") && this.$el.contains(box) && !isUnderWay(box)) box.select();
    },
    choose(event) {
      if (isUnderWay(event.target)) return;
      event.preventDefault();
      event.target.focus();
      event.target.select();
    },
    edit(box) {
      if (!isUnderWay(box)) box.setSelectionRange(box.value.length, box.value.length);
      box.dataset.editing = "";
    },
    type({ run, cells }, across, box) {
      const continued = "before" in box.dataset;
      box.dataset.before ??= cells[across];
      this.typingIn = String([run, across]);
      this.drafts[this.typingIn] = box.value;
      this.$emit("entry", { run, across, text: box.value, continued, pasted: false });
    },
    paste(run, across, event) {
      const text = event.clipboardData.getData("text/plain");
      if (!/[\t\n]/.test(text)) return;
      event.preventDefault();
      this.end(event.target);
      this.$emit("entry", { run, across, text, continued: false, pasted: true });
    },
    end(box) {
      delete box.dataset.before;
      delete box.dataset.editing;
      this.typingIn = null;
    },
    leave(box) {
      if ("before" in box.dataset) this.$emit("leave");
      this.end(box);
    },
    blur({ target }) {
      // To look at another window does not end an entry.
      if (target !== document.activeElement) this.leave(target);
    },
    escape(run, across, box) {
      if ("before" in box.dataset) {
        this.drafts[[run, across]] = box.value = box.dataset.before;
        this.$emit("escape", run, across);
      }
      this.end(box);
      box.select();
    },
    press(down, across, event) {
      const { key, target: box } = event;
      if (event.isComposing) return;
      if (key === "Escape") return this.escape(this.rows[down].run, across, box);
      if (["F2", "Home", "End"].includes(key)) return this.edit(box);
      const step = key === "Enter" ? [event.shiftKey ? -1 : 1, 0] : STEPS[key];
      if (!step || (step[1] && ("editing" in box.dataset || event.shiftKey || event.altKey))) return;
      event.preventDefault();
      this.leave(box);
      const next = this.$el.querySelector("tbody").rows[down + step[0]]?.cells[across + 1 + step[1]];
      const chosen = next?.querySelector("input") ?? box;
      chosen.focus();
      chosen.select();
    },
    remove(run, event) {
      // The second click of a double click would land on the next run.
      if (event.detail < 2) this.$emit("remove", run);
    },
  },
};
