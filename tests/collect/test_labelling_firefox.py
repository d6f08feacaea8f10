"""The labelling page in Firefox: one pass through what browsers do differently."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By

from browsers import firefox
from harness import wait_until, write_labels
from labelling import descriptions, on_disk, served
from scripted import frame


def test_drawing_zoom_undo_recovery_and_bulk_approval(tmp_path):
    write_labels(tmp_path, [frame(tmp_path, name, grey=200) for name in "ab"])
    with served(tmp_path, print) as address, firefox() as browser:

        def find(selector):
            return browser.find_element(By.CSS_SELECTOR, selector)

        def wait_for(selector, text):
            wait_until(lambda: text in find(selector).text)

        browser.get(address)
        wait_until(lambda: browser.execute_script("return document.querySelector('.card img')?.naturalWidth"))
        stage, user = find("#stage"), ActionChains(browser, duration=0)
        user.move_to_element(stage).click_and_hold().move_by_offset(100, 50).release()
        user.move_to_element_with_offset(stage, -100, -100).click().send_keys(
            "the door", Keys.ENTER
        ).perform()
        wait_for("#status", "Saved")
        assert on_disk(tmp_path)[0]["targets"][0]["box"][:2] == [50, 50]
        for _ in range(6):
            user.scroll_from_origin(ScrollOrigin.from_element(stage), 0, -5).perform()
        wait_for("#zoom", "1.1")
        find("[data-do=next]").click()
        user.key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).perform()
        wait_until(lambda: descriptions(on_disk(tmp_path)[0]) == [])

        (obstacle := tmp_path / ".frames.jsonl.writing").mkdir()
        find("[data-do=redo]").click()
        wait_for("#labels", "Not saved")
        browser.refresh()
        wait_for("#notes", "Recovered 1 unsaved edit")
        obstacle.rmdir()
        for button in ("[data-do=grid-view]", "[data-do=approve-many]", "#accept"):
            find(button).click()
        wait_for("#status", "Saved")
    frames = on_disk(tmp_path)
    assert (descriptions(frames[0]), [each["privacy_reviewed"] for each in frames]) == (
        ["the door"],
        [True] * 2,
    )
