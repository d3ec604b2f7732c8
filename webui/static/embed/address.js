// Keeps a search in the address of the site's own results page, as ?q=fees&q_page=2. The prefix keeps our
// parameters apart from the site's, where `page` or `year` may mean something else.
const QUERY = settings.parameter ?? "q";
const ourName = (name) => (name === QUERY ? "q" : name.startsWith(`${QUERY}_`) && name.slice(QUERY.length + 1));

function searchInAddress() {
  const pairs = [...new URLSearchParams(location.search)].map(([name, value]) => [ourName(name), value]);
  return new URLSearchParams(pairs.filter(([name]) => name));
}

function resultsAddress(page, parameters) {
  const address = new URL(page, location.href);
  const theirs = [...address.searchParams].filter(([name]) => !ourName(name));
  const search = [...new URLSearchParams(parameters)].map(([name, value]) => [name === "q" ? QUERY : `${QUERY}_${name}`, value]);
  address.search = new URLSearchParams([...theirs, ...search]);
  address.hash = "";
  return address.href;
}
