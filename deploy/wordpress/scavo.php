<?php
/**
 * Plugin Name: Scavo
 * Description: Tells Scavo at once when a post or a page is published, changed or taken down.
 *
 * Copy this file into wp-content/mu-plugins/, and define SCAVO_URL and SCAVO_TOKEN in wp-config.php.
 */

defined('ABSPATH') || exit;

function scavo_note(...$posts) {
    foreach (array_filter($posts) as $post) {
        if (is_post_publicly_viewable($post)) {
            $GLOBALS['scavo_urls'][] = get_permalink($post);
        }
    }
}

// The post as it was counts too: its old address is gone if it was unpublished or renamed.
add_action('wp_after_insert_post', fn($id, $post, $is_update, $before) => scavo_note($post, $before), 10, 4);
add_action('before_delete_post', fn($id, $post) => scavo_note($post), 10, 2);

// One request, once WordPress has saved everything. The home page shows the latest posts, so it has changed too.
add_action('shutdown', function () {
    if (empty($GLOBALS['scavo_urls']) || !defined('SCAVO_URL') || !defined('SCAVO_TOKEN')) {
        return;
    }
    $urls = array_values(array_unique([...$GLOBALS['scavo_urls'], home_url('/')]));
    $answer = wp_remote_post(rtrim(SCAVO_URL, '/') . '/api/refresh', [
        'headers' => ['Authorization' => 'Bearer ' . SCAVO_TOKEN, 'Content-Type' => 'application/json'],
        'body' => wp_json_encode(['urls' => $urls]),
        'timeout' => 3,
    ]);
    if (wp_remote_retrieve_response_code($answer) !== 202) {
        error_log('Scavo: ' . (is_wp_error($answer) ? $answer->get_error_message() : $answer['body']));
    }
});
