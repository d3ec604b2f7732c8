<?xml version="1.0" encoding="utf-8"?>
{% set name = web_settings().title or request.host %}
{% set root = request.host_url.rstrip("/") %}
{% set rest = "&" if "?" in this_search(q=none) else "?" %}
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ name[:16] }}</ShortName>
  <Description>{{ _("Search in %(name)s", name=name) }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{{ root }}{{ asset("icon.svg") }}</Image>
  {% for type, endpoint in {"text/html": "search_page.search", "application/atom+xml": "embedding.feed", "application/x-suggestions+json": "embedding.suggestions"}.items() %}
  <Url type="{{ type }}" template="{{ root }}{{ this_search(endpoint, q=none) }}{{ rest }}q={searchTerms}"/>
  {% endfor %}
</OpenSearchDescription>
