"""What widely used software, and common habit, call the parts of a page. This is data, and names no site."""

from typing import NamedTuple


class Convention(NamedTuple):
    """All but the first two fields are CSS selectors. Each is tried on every element, from left to right, so a long
    list follows a quick test that few elements pass."""

    sign: bytes = b""
    """The selectors are tried only on pages that have these bytes near the start of their head or body."""
    sign_anywhere: bool = False
    comments: str = ""
    """Readers' comments, and the form for them."""
    controls: str = ""
    """Links and buttons that do something with the page: skip, edit, share."""
    notes: str = ""
    """What the software says about the page: tags, file name, last editor."""
    published: str = ""
    modified: str = ""
    author: str = ""
    article: str = ""
    """Matches on a post, and not on other pages."""
    side_page: str = ""
    """Matches on a page that only accompanies another: its talk page, the details of an image, or the same
    page in an old or unreleased version of a manual."""
    search_page: str = ""
    """Matches on the results of the software's own search."""


_NEAR = 3000
# A manual's section about comments has the same id as a blog's comments do.
_SECTION = ":is(section, .section)[id] > *, .section, :has(.headerlink, .header-anchor, .anchor)"
_COMMENT_BOX = f":is(div, section, aside, ol, ul):is(:has(time, textarea), :not({_SECTION}))"

CONVENTIONS = {
    "comments, by habit": Convention(
        b"omment",
        sign_anywhere=True,
        comments=f"[id^=comment i]:is(#comments{_COMMENT_BOX}, #commentform), "
        f"[class*=comment i]:is(.comments{_COMMENT_BOX}, "
        ".comments-area, .comment-list, .commentlist, .comment-respond, .comment-form, "
        ".comments-section, .comment-section, .post-comments, .comment-wrapper, .comment-body, "
        ":is(article, li).comment, div.comment:has(time, .comment-body)), [itemprop~=comment], "
        "[itemtype]:is([itemtype$='schema.org/Comment'], [itemtype$='schema.org/UserComments'])",
    ),
    "skip links, by habit": Convention(
        b"kip",
        controls="[class*=skip i]:is(a[href*='#'], .skip-link, .skip-links, .skiplinks, .skipnav), "
        "[id^=skip i]:is(a[href*='#']:is([id^=skip-], [id^=skiplink i]), #skip-link, #skip-links, #skiplinks)",
    ),
    "bylines, by habit": Convention(
        b"author",
        sign_anywhere=True,
        author=".author .fn, .p-author, .byline .author, a[rel~=author]",
    ),
    "an article's footer, by HTML's rule": Convention(notes="article > footer:not(:has(h2, h3, ol))"),
    "hidden microdata, by habit": Convention(
        notes="[itemscope]:not([itemprop]):is([hidden], [style*='display:none'], [style*='display: none'])",
    ),
    "WordPress": Convention(
        b"wp-",
        comments=".wp-block-comments, .wp-block-post-comments, .wp-block-post-comments-form, #respond",
        controls=".post-edit-link, .edit-link, .sharedaddy, .wp-block-post-navigation-link",
        notes=".entry-meta, .entry-footer, .wp-block-post-terms, .wp-block-post-date, .wp-block-post-author, "
        ".wp-block-post-content ~ .wp-block-template-part, #jp-relatedposts",
        published=".wp-block-post-date:not(.wp-block-post-date__modified-date) time, .entry-date",
        author=".wp-block-post-author__name, .wp-block-post-author-name",
        article="body.single-post",
        side_page="body.attachment",
        search_page="body.search:is(.search-results, .search-no-results)",
    ),
    "Drupal": Convention(
        b"rupal",
        comments=".field--type-comment, .js-comment",
        controls=".contextual, .block-local-tasks-block, .feed-icon",
        notes=".node__meta, .node__links, .node__submitted, .field--name-field-tags",
        published=":is(.node__meta, .node__submitted) time, .node__meta:not(:has(time))",
        author=".node__meta :is(.node__author, .username, .field--name-uid)",
        article="body:is(.page-node-type-article, .node-type-article)",
    ),
    "Plone": Convention(
        b"portaltype-",
        comments=".pat-discussion, #commenting",
        controls=".event-add-ical, #section-document-actions",
        notes="#section-byline, #section-category, .hiddenStructure",
        published="#section-byline .documentPublished",
        modified="#section-byline .documentModified",
        author="#section-byline .label-by-author > :is(a, span)",
        article="body.portaltype-news-item",
        search_page="body.template-search",
    ),
    "Joomla": Convention(
        b"com_content",
        controls=".pagenavigation",
        notes=".article-info",
        published=".article-info .published time",
    ),
    "MediaWiki": Convention(
        b"mw-",
        controls=".mw-jump-link, #jump-to-nav, .mw-editsection, .editsection, .mw-cite-backlink, #toc, "
        ".mw-indicators, .vector-page-toolbar, #p-lang-btn",
        notes="#siteSub, #contentSub, #siteNotice, .printfooter, #catlinks",
        modified="#footer-info-lastmod",
        side_page="body:is(.ns-talk, .ns-6)",  # namespace 6 is File
    ),
    "DokuWiki": Convention(
        b"dokuwiki",
        comments=".comment_wrapper",
        controls=".secedit, #dw__toc",
        notes=".pageId, .docInfo",
        modified=".docInfo",
        side_page="#dokuwiki__detail",
    ),
    "Confluence": Convention(
        b"confluence",
        comments="#comments-section",
        controls="#likes-and-labels-container",
        notes=".page-metadata",
        modified=".page-metadata .last-modified",
    ),
    "Docusaurus": Convention(
        b"ocusaurus",
        controls=".theme-edit-this-page, .theme-doc-toc-mobile, .theme-doc-toc-desktop",
        notes=".theme-last-updated, .theme-doc-version-badge, .theme-doc-version-banner, "
        ".plugin-blog article > header > div",
        modified=".theme-last-updated time",
        side_page=".theme-doc-version-banner",
    ),
    "MkDocs": Convention(
        b"mkdocs",
        controls=".md-content__button, .md-top, .md-feedback",
        notes=".md-source-file",
        modified=".git-revision-date-localized-plugin",
    ),
    "VitePress": Convention(b"VitePress", modified=".VPLastUpdated time"),
    "Docsy": Convention(b"td-", controls=".td-page-meta", modified=".td-page-meta__lastmod"),
}

ICON_FONTS = (
    "mat-icon, md-icon, .google-symbols, "
    "[class*=material-]:is(.material-icons, [class*=material-icons-], [class*=material-symbols])"
)
"""These draw a picture in place of a word such as `open_in_new`."""
SKIP_LABELS = (
    r"skip (?:to\b|navigation|(?:main )?content)|jump to (?:the )?(?:main|content|navigation|search)"
    r"|(?:direkt )?zu[mr] (?:haupt)?(?:inhalt|navigation|suche)|(?:aller|passer) (?:au contenu|à la navigation)"
    r"|(?:saltar|ir|pular|vai|salta) (?:al|ao|para o) conte|(?:ga |direct )?naar (?:de )?(?:hoofd)?inhoud"
)
EDIT_LABELS = (
    r"edit(?: source| page| this(?: page| post| article)?)?(?: on git(?:hub|lab))?|improve this (?:page|doc)"
    r"|suggest (?:an edit|edits|changes)|(?:seite )?bearbeiten|modifier(?: cette page)?|editar|modifica|bewerken"
)
FRONT_PAGE_TITLES = (
    r"home ?(?:page)?|main page|front page|start(?:seite)?|welcome|index|accueil|inicio|início|hauptseite"
)
DEFAULT_TITLES = (
    r"untitled(?: document| page)?|no title|(?:page )?title|document|new page|default|unbenanntes dokument"
    r"|document sans (?:nom|titre)|documento (?:sin título|senza titolo)|insert title here|react app|vite app"
    r"|vite \+ \w+(?: \+ ts)?|create next app|just another wordpress site"
)
"""What editors and project templates leave in `<title>`."""


def conventions_in(page: bytes) -> list[Convention]:
    """Those that a page may follow. One in UTF-16 shows no signs."""
    body = max(page.find(b"<body"), _NEAR)
    starts, is_wide = page[:_NEAR] + page[body : body + _NEAR], b"\0" in page[:20]
    return [
        each
        for each in CONVENTIONS.values()
        if is_wide or each.sign in (page if each.sign_anywhere else starts)
    ]


def selector(conventions: list[Convention], part: str) -> str:
    """Joins the selectors for one part of a page. It is empty if there is none."""
    return ", ".join(filter(None, (getattr(each, part) for each in conventions)))
