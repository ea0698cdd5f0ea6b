import { get, path, request } from "/public/request.js";
import {
  button,
  dialog,
  empty,
  field,
  fileButton,
  fill,
  form,
  h,
  header,
  icon,
  loading,
  notice,
  section,
  toast,
} from "../dom.js";
import { enrol } from "../enrol.js";
import { avatar } from "../parts.js";
import { count, when } from "../words.js";

const STRANGERS_AT_ONCE = 2;
const IMPORTS = ".vcf,.vcard,.ics,.ical,.toml,.ttl,.nt,.nq,.trig,.rdf,.jsonld,.jpg,.jpeg,.png,.heic,.heif,.webp";

export function standing({ is_pet, opted_out, recognised }) {
  if (is_pet) return "Pet";
  if (opted_out) return "Opted out of tracking";
  return recognised ? "Known to the cameras" : "Not known to the cameras";
}

function roster({ people, total }, searching) {
  if (!total && searching) return empty("people", "Nobody by that name");
  if (!total)
    return empty("people", "Nobody here yet", h("p", "Add the people who live here, or import your contacts."));
  const card = (person) =>
    h(
      "li",
      h(
        "a.card.item",
        { href: `#/people/${person.id}` },
        avatar(person),
        h("div", h("h3", person.name), h("p.muted.small", standing(person))),
      ),
    );
  return [
    h("ul.grid.narrow", people.map(card)),
    total > people.length && h("p.muted.small", `Search to find the other ${total - people.length}.`),
  ];
}

function strangerCard({ id, sightings, times_seen, last_seen }, members, refresh) {
  async function name(who, shown) {
    await request("POST", `/strangers/${id}/name`, { name: who });
    toast(`Those sightings are now ${shown}.`);
    await refresh();
  }
  const face = (sighting) =>
    h("img.avatar.large", { src: `/api/sightings/${sighting}/face`, alt: "An unknown face", loading: "lazy" });
  const typed = (data) => name(data.get("name"), data.get("name"));
  return h(
    "li.card.stack",
    h("div.row", sightings.map(face)),
    h("p.muted.small", `Seen ${count(times_seen, "time")}, last ${when(last_seen)}`),
    members.length > 0 &&
      h(
        "div.row",
        members.map((person) =>
          button(`This is ${person.name}`, () => name(person.id, person.name), { style: "suggestion" }),
        ),
      ),
    form(
      typed,
      h(
        "div.entry",
        field(members.length ? "Or somebody else's full name" : "Their full name", {
          name: "name",
          required: true,
          maxlength: 200,
          autocomplete: "off",
        }),
        h("button", "Name"),
      ),
    ),
  );
}

function unknownFaces(strangers, members, refresh) {
  const list = h("ul.grid");
  const more = button("Show more faces", extend);
  function extend() {
    list.append(...strangers.splice(0, STRANGERS_AT_ONCE).map((one) => strangerCard(one, members, refresh)));
    more.hidden = !strangers.length;
  }
  extend();
  return h("section.stack", h("h2", "Unknown faces"), list, more);
}

async function imported(file) {
  const data = new FormData();
  data.set("file", file);
  try {
    const { people, events, photos, problems } = await request("POST", "/imports", data);
    const found = [
      people && count(people, "person", "people"),
      events && count(events, "event"),
      photos && count(photos, "photo"),
    ];
    const summary = notice("good", `${file.name}: ${found.filter(Boolean).join(", ") || "imported"}.`);
    return [summary, problems.map((problem) => notice("warn", problem))];
  } catch (error) {
    return notice("bad", error.message);
  }
}

async function importFiles(files) {
  const progress = loading("Importing…");
  const results = h("div.stack", progress);
  const closed = dialog("Import", (close) => [results, button("Done", close)]);
  for (const file of files) progress.before(h("div.stack", await imported(file)));
  progress.remove();
  await closed;
}

export default async function people({ home, refresh }) {
  const [everyone, strangers] = await Promise.all([get("/people"), get("/strangers")]);
  const list = h("div.stack", roster(everyone));
  const search = h("input", {
    type: "search",
    placeholder: "Search by name",
    "aria-label": "Search by name",
    maxlength: 200,
  });
  search.addEventListener("input", async () => {
    const text = search.value;
    const found = await get(path`/people?search=${text}`).then(
      (reply) => roster(reply, text),
      (error) => notice("bad", error.message),
    );
    if (text === search.value) fill(list, found);
  });
  return [
    header(
      "People",
      button([icon("plus"), "Add a person"], async () => (await enrol(home)) && refresh(), { style: "primary" }),
    ),
    strangers.length > 0 && unknownFaces(strangers, home.members, refresh),
    everyone.total > 8 && search,
    list,
    section(
      "Contacts and calendars",
      h(
        "p.muted",
        "Birthdays, relatives and events come from the .vcf and .ics files that your phone exports. Import a file again to update it.",
      ),
      h(
        "div.row",
        fileButton("file", "Import files", { accept: IMPORTS, multiple: true }, (files) =>
          importFiles(files).then(refresh),
        ),
      ),
    ),
  ];
}
