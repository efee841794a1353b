// The controls, which show the rows of volview/web/controls/rows.py and report edits.

import { element } from "./elements.js";

const SLIDER_STEPS = 1000;
const MOST_CHARACTERS = 500;

/** A holder whose controls follow the rows that it is sent. */
export class Group {
  #holder;
  #send;
  #plot;
  #controls = new Map();

  constructor(holder, send, plot) {
    this.#holder = holder;
    this.#send = send;
    this.#plot = plot;
  }

  /** Show rows by their keys. One that is null has not changed. */
  show(rows) {
    for (const [key, control] of this.#controls) {
      if (!(key in rows)) {
        this.#controls.delete(key);
        control.node.remove();
      }
    }
    Object.entries(rows).forEach(([key, row], place) => {
      if (!this.#controls.has(key)) {
        const edit = (value, is_final = true) => this.#send({ type: "edit", key, value, is_final });
        this.#controls.set(key, BUILDERS[row.kind](edit, this.#plot));
        this.#holder.insertBefore(this.#controls.get(key).node, this.#holder.children[place] ?? null);
      }
      if (row) {
        const { node, show } = this.#controls.get(key);
        node.title = row.tip;
        node.dataset.name = row.name;
        show(row);
      }
    });
  }
}

/** Return a control with a label. `build` fills its holder, and returns the function that shows a row's value. */
function labelled(build) {
  return (edit) => {
    const node = element("label", "vv-row"), name = element("span", "vv-name", node);
    const showValue = build(node, edit);
    return {
      node,
      show(row) {
        name.textContent = row.name;
        for (const input of node.querySelectorAll("input, select")) input.ariaLabel = row.name;
        showValue(row);
      },
    };
  };
}

/** Return a function that sets a field's text, unless the user is typing in it. */
function textField(parent, properties, enter) {
  const field = element("input", "", parent, properties);
  let isTyping = false, text = "";
  field.oninput = () => isTyping = true;
  field.onchange = () => {
    isTyping = false;
    enter(field) || (field.value = text);
  };
  field.onblur = () => isTyping = false;
  return (shown) => {
    text = shown;
    if (!isTyping) field.value = shown;
  };
}

function numberField(parent, enter) {
  const show = textField(parent, { type: "number", step: "any" }, ({ valueAsNumber: number }) => {
    const isValid = Math.abs(number) <= 1e38;
    if (isValid) enter(number);
    return isValid;
  });
  return (number) => show(number === null ? "" : String(Number(number.toPrecision(5))));
}

/** Return a function that sets a slider's range and position, unless the user holds it. */
function slider(parent, move) {
  const input = element("input", "", parent, { type: "range" });
  let isHeld = false;
  input.oninput = () => {
    isHeld = true;
    move(input.valueAsNumber, false);
  };
  // A handle that comes back to where it began gives no change event.
  input.onchange = input.onpointerup = input.onpointercancel = () => {
    if (isHeld) move(input.valueAsNumber, true);
    isHeld = false;
  };
  return (min, max, value) => isHeld || Object.assign(input, { min, max, value });
}

const BUILDERS = {
  Heading() {
    const node = element("div", "vv-heading");
    return { node, show: (row) => node.textContent = row.name };
  },

  NoteRow(_edit, plot) {
    const node = element("div");
    return {
      node,
      show(row) {
        node.className = `vv-${row.look}`;
        node.style.color = row.color;
        node.replaceChildren(row.look === "plot" ? plot : row.name);
      },
    };
  },

  ButtonRow(edit) {
    const node = element("div");
    const box = element("input", "", node, { type: "checkbox", onchange: () => edit(box.checked) });
    const button = element("button", "", node, { type: "button", onclick: () => edit(null) });
    const picture = element("img", "", button, { alt: "" });
    const icon = element("i", "", button), name = element("span", "", button);
    return {
      node,
      show(row) {
        node.className = `vv-press vv-${row.look}-button${row.is_on ? " vv-on" : ""}${row.icon ? " vv-has-icon" : ""}`;
        Object.assign(box, { hidden: row.is_checked === null, checked: row.is_checked, ariaLabel: `Show ${row.name}` });
        Object.assign(button, { disabled: !row.is_enabled, ariaLabel: row.name, ariaPressed: row.is_on });
        row.picture ? picture.src = row.picture : picture.removeAttribute("src");
        icon.style.maskImage = row.icon && `url(${row.icon})`;
        icon.style.color = row.color;
        name.textContent = row.name;
      },
    };
  },

  ChoiceRow: labelled((node, edit) => {
    const select = element("select", "", node, { onchange: () => edit(select.selectedIndex) });
    return ({ options, value }) => {
      if (options.join("\n") !== [...select.options].map((option) => option.textContent).join("\n")) {
        select.replaceChildren(...options.map((title) => new Option(title)));
      }
      select.selectedIndex = value;
    };
  }),

  SliderRow: labelled((node, edit) => {
    let low = 0, high = 1, isDragged = false;
    const showSlider = slider(node, (step, isFinal) => {
      isDragged = !isFinal;
      edit(low + (high - low) * step / SLIDER_STEPS, isFinal);
    });
    const showNumber = numberField(node, edit), unit = element("span", "vv-unit", node);
    return (row) => {
      if (!isDragged) [low, high] = row.span;
      showSlider(0, SLIDER_STEPS, Math.round((row.value - low) / (high - low) * SLIDER_STEPS));
      showNumber(row.value);
      unit.textContent = row.unit;
    };
  }),

  StepRow: labelled((node, edit) => {
    const show = slider(node, edit);
    return ({ first, last, value }) => show(first, last, value);
  }),

  SwitchRow: labelled((node, edit) => {
    const box = element("input", "", null, { type: "checkbox", onchange: () => edit(box.checked) });
    node.classList.add("vv-switch");
    node.prepend(box);
    return (row) => box.checked = row.value;
  }),

  TextRow: labelled((node, edit) => {
    const show = textField(node, { type: "text", maxLength: MOST_CHARACTERS }, (field) => {
      edit(field.value);
      return true;
    });
    return (row) => show(row.value);
  }),

  NumberRow: labelled((node, edit) => {
    const show = numberField(node, edit);
    return (row) => show(row.value);
  }),

  VectorRow: labelled((node, edit) => {
    let values = [];
    const fields = [0, 1, 2].map((axis) => numberField(node, (number) => edit(values.with(axis, number))));
    return (row) => (values = row.value).forEach((number, axis) => fields[axis](number));
  }),

  ColorRow: labelled((node, edit) => {
    const input = element("input", "", node, { type: "color" });
    input.onchange = () => edit([1, 3, 5].map((start) => parseInt(input.value.slice(start, start + 2), 16) / 255));
    return (row) => input.value = row.value;
  }),
};
