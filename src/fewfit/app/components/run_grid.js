// A grid of text boxes. It reports each keystroke, and shows what was typed until the server has read it.
export default {
  props: ["columns", "rows", "numberHeading", "failLabel"],
  emits: ["entry", "leave", "remove", "fail"],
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
            <th :title="row.about">{{ row.number }}</th>
            <td v-for="(column, across) in columns" :class="[column.role, row.marks[across]]">
              <input
                :value="drafts[[row.run, across]] ?? row.cells[across]"
                :aria-label="column.name + ', ' + row.label"
                placeholder=" "
                size="1"
                autocomplete="off"
                @input="type(row.run, across, $event.target.value)"
                @paste="paste(row.run, across, $event)"
                @keydown="move(down, across, $event)"
                @blur="leave"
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
      this.reveal(this.$el.querySelector(".refused input, .queried input, td.target input:placeholder-shown"));
    });
    watcher.observe(this.$el);
  },
  watch: {
    rows(now, before) {
      this.drafts = this.typingIn ? { [this.typingIn]: this.drafts[this.typingIn] } : {};
      if (now.at(-1)?.run < Math.min(0, before.at(-1)?.run ?? 0)) this.$nextTick(this.reveal);
    },
  },
  methods: {
    reveal(input) {
      this.$el.scrollTop = input ? input.parentElement.offsetTop - 120 : this.$el.scrollHeight;
    },
    type(run, across, text) {
      const continued = this.typingIn === String([run, across]);
      this.typingIn = String([run, across]);
      this.drafts[this.typingIn] = text;
      this.$emit("entry", { run, across, text, continued, pasted: false });
    },
    paste(run, across, event) {
      const text = event.clipboardData.getData("text/plain");
      if (!/[\t\n]/.test(text)) return;
      event.preventDefault();
      this.typingIn = null;
      this.$emit("entry", { run, across, text, continued: false, pasted: true });
    },
    leave() {
      if (this.typingIn) this.$emit("leave");
      this.typingIn = null;
    },
    move(down, across, event) {
      const step = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step || event.isComposing) return;
      event.preventDefault();
      this.leave();
      this.$el.querySelector("tbody").rows[down + step]?.cells[across + 1].firstChild.select();
    },
    remove(run, event) {
      // The second click of a double click would land on the next run.
      if (event.detail < 2) this.$emit("remove", run);
    },
  },
};
