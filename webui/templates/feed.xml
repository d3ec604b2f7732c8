<?xml version="1.0" encoding="utf-8"?>
{% set root = request.host_url.rstrip("/") %}
{% set name = web_settings().title or request.host %}
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ root }}{{ this_search("embedding.feed") }}</id>
  <title type="text">{{ q }} – {{ name }}</title>
  <updated>{{ updated }}T00:00:00Z</updated>
  <author><name>{{ name }}</name></author>
  <link rel="self" href="{{ root }}{{ this_search('embedding.feed') }}"/>
  <link rel="alternate" type="text/html" href="{{ root }}{{ this_search() }}"/>
  {% for hit in hits %}
  <entry>
    <id>{{ hit.url }}</id>
    <title type="text">{{ hit.title }}</title>
    <link href="{{ hit.url | openable(absolute=true) }}"/>
    <updated>{{ hit.date or undated }}T00:00:00Z</updated>
    <summary type="text">{{ hit.snippet }}</summary>
  </entry>
  {% endfor %}
</feed>
