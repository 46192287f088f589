// One row of radio buttons for each column. Each click redraws the page, so the user's place is kept here.
let place = {};

export default {
  props: ["table", "rows", "roles", "long", "words"],
  emits: ["give", "mark"],
  data() {
    if (place.table !== this.table) place = { table: this.table, wanted: "", top: 0 };
    return { wanted: this.long ? place.wanted : "" };
  },
  template: `
    <div class="checklist">
      <input v-if="long" v-model="wanted" type="search" :placeholder="words.search" :aria-label="words.search" />
      <div ref="scroller" :class="{ long }" @scroll="keepTop">
        <table>
          <thead>
            <tr>
              <td></td>
              <th v-for="label in roles">{{ label }}</th>
              <th>{{ words.category }}</th>
            </tr>
            <tr v-if="long && choosable.length">
              <th scope="row">{{ words.all }} ({{ choosable.length }})</th>
              <td v-for="(label, role) in roles">
                <label><input
                  type="radio"
                  :name="$.uid + ' all'"
                  :aria-label="words.all + ': ' + label"
                  :checked="choosable.every(row => row.role === role && !row.assumed)"
                  @click="send($event, 'give', choosable.map(row => row.at), role)"
                /></label>
              </td>
              <td></td>
            </tr>
          </thead>
          <tbody>
            <template v-for="(row, down) in found" :key="row.at">
              <tr v-if="row.question && row.question !== found[down - 1]?.question" class="doubted reason">
                <td colspan="6">
                  <div v-if="row === found.find(each => each.question === row.question)" class="name">{{ row.question }}</div>
                  <div>{{ row.evidence }}</div>
                </td>
              </tr>
              <tr class="entry" :class="{ assumed: row.assumed, doubted: row.question }">
                <th scope="row">
                  <span>{{ row.name }}</span>
                  <small v-if="row.assumed || row.remark">{{ row.remark || words.assumed }}</small>
                </th>
                <td v-if="row.otherJob" colspan="5" class="hint">{{ row.otherJob }}</td>
                <template v-else>
                  <td v-for="(label, role) in roles">
                    <label><input
                      type="radio"
                      :name="$.uid + ' ' + row.at"
                      :value="role"
                      :aria-label="row.name + ': ' + label"
                      :checked="row.role === role"
                      @click="send($event, 'give', [row.at], role)"
                    /></label>
                  </td>
                  <td>
                    <label v-if="row.category || row.mayBeCategory"><input
                      type="checkbox"
                      :aria-label="row.name + ': ' + words.category"
                      :checked="row.category"
                      :disabled="!row.mayBeCategory"
                      @click="send($event, 'mark', row.at, $event.target.checked)"
                    /></label>
                  </td>
                </template>
              </tr>
            </template>
          </tbody>
        </table>
      </div>
    </div>`,
  computed: {
    found() {
      const wanted = this.wanted.trim().toLowerCase();
      return this.rows.filter((row) => row.name.toLowerCase().includes(wanted));
    },
    choosable() {
      return this.found.filter((row) => !row.otherJob && !row.remark);
    },
  },
  watch: {
    wanted: (text) => (place.wanted = text),
  },
  mounted() {
    this.$refs.scroller.scrollTop = place.top;
    const clicked = [...this.$el.querySelectorAll("input")].find((input) => input.ariaLabel === place.clicked);
    if (document.activeElement === document.body) clicked?.focus({ preventScroll: true });
    place.clicked = undefined;
  },
  methods: {
    keepTop(event) {
      if (event.target.isConnected) place.top = event.target.scrollTop;
    },
    send(event, ...message) {
      place.clicked = event.target.ariaLabel;
      this.$emit(...message);
    },
  },
};
