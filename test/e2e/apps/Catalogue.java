import java.util.ArrayList;
import java.util.List;

/** Loads more into memory than a small heap holds. */
public class Catalogue {
    public static void main(String[] args) {
        System.out.println("Loading the catalogue");
        List<byte[]> pictures = new ArrayList<>();
        for (int i = 0; i < 1000; i++) {
            pictures.add(new byte[256 * 1024]);
        }
        System.out.println("Loaded " + pictures.size() + " pictures");
    }
}
